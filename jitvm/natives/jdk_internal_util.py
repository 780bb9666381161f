"""The system properties that the VM provides. libjava has those of the platform."""

from __future__ import annotations

import _locale
import os

from jitvm import __version__
from jitvm.natives.binding import native
from jitvm.runtime.jdk import FEATURE_VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

_SYSTEM_LIBRARY_PATH = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib"


def _as_locale(text: str) -> str:
    """The user's bytes as the library reads them. Python takes the C locale for UTF-8."""
    if text.isascii():
        return text
    return os.fsencode(text).decode(_locale.nl_langinfo(_locale.CODESET), "replace")


def _properties(vm: VM) -> dict[str, str]:
    library_path = filter(None, (os.environ.get("LD_LIBRARY_PATH"), _SYSTEM_LIBRARY_PATH))
    # Without this one, java.lang.management says that there is no compiler.
    compiler = {} if vm.options.interpret_only else {"sun.management.compiler": "jitvm LLVM JIT"}
    given = {_as_locale(name): _as_locale(value) for name, value in vm.options.properties.items()}
    boot_path = filter(None, (f"{vm.home}/lib", given.get("sun.boot.library.path")))
    return {
        **compiler,
        "java.home": vm.home,
        "java.class.path": "",
        "java.library.path": ":".join(library_path),
        "java.vm.info": "interpreted mode" if vm.options.interpret_only else "mixed mode",
        **given,
        # As in HotSpot, the command line cannot replace the rest.
        "sun.boot.library.path": ":".join(boot_path),
        "java.vm.name": "jitvm",
        "java.vm.version": __version__,
        "java.vm.vendor": "jitvm",
        "java.vm.specification.name": "Java Virtual Machine Specification",
        "java.vm.specification.vendor": "Oracle Corporation",
        "java.vm.specification.version": str(FEATURE_VERSION),
        "jdk.debug": "release",
    }


@native("jdk/internal/util/SystemProps$Raw.vmProperties")
def vm_properties(t: JThread) -> Ref:
    texts = [text for pair in _properties(t.vm).items() for text in pair]
    return t.array_of("java/lang/String", [*map(t.string, texts), None, None])
