"""Compiled methods that are kept from one run to the next.

Each method has one file, named by its class's content, in a folder named by all else that its code
depends on. The file holds a few versions, the newest first: of the method and of its loops, from
this program and from others. A version is used as soon as its requirements are met.
"""

from __future__ import annotations

import marshal
import os

from jitvm.jit.artifact import Artifact
from jitvm.machine import cache
from jitvm.runtime.answers.names import content_key
from jitvm.runtime.tiering.requirements import Check, KnownClasses, requirements_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from jitvm.jit.ir.symbols import MemberKey
    from jitvm.jit.queries import Question
    from jitvm.runtime.answers import Answers
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.tiering.records import Record
    from jitvm.runtime.vm import VM

    # The program, the loop's header, and then marshalled: the requirements; code and profiles.
    Stored = tuple[str, int | None, bytes, bytes]

_VERSIONS_OF_ONE_ENTRY = 3  # from one program
_VERSIONS_IN_A_FILE = 16
_FOREIGN_VERSIONS = 2  # that are tried


class Version:
    __slots__ = ("osr_bci", "is_own", "check", "code")

    def __init__(self, stored: Stored, program: str, known: KnownClasses) -> None:
        self.is_own, self.osr_bci, self.code = stored[0] == program, stored[1], stored[3]
        self.check = Check(marshal.loads(stored[2]), known)


class CodeCache:
    def __init__(self, vm: VM) -> None:
        options = vm.options
        modules = sorted(item for item in options.properties.items() if "jdk.module." in item[0])
        efforts = options.compile_threshold, options.batch_effort
        settings = options.disabled_passes, options.stress, efforts, modules
        self._folder = "code/" + cache.digest(
            vm.kernel.key.encode(),
            cache.source_digest("jit", "runtime", "classfile").encode(),
            vm.image.identity(),
            os.fsencode(repr(settings)),
        )
        self._program = cache.digest(os.fsencode(options.main))
        self._known = KnownClasses(vm)
        # Constants whose values have differed between runs of this program, and are not folded.
        self._variables_file = f"{self._folder}/variables-{self._program}"
        stored = cache.load(self._variables_file)
        self._variables: set[Question] = marshal.loads(stored) if stored else set()
        # Of the methods in the code that was installed, with the speculations that had failed.
        self._profiles: dict[MemberKey, dict[str, Any]] = {}
        self._unread_profiles: dict[bytes, ClassGroup] = {}  # with the compiled method's group

    def inform(self, answers: Answers) -> None:
        """Lets a compilation know what earlier runs have learnt."""
        self._read_profiles()
        answers.variables, answers.earlier_profiles = self._variables, self._profiles

    def forget(self, dead: set[ClassGroup]) -> None:
        """Drops the profiles of classes that are being unloaded."""
        unread = self._unread_profiles.items()
        self._unread_profiles = {packed: group for packed, group in unread if group not in dead}
        keys = {cls.notes.get("key") for group in dead for cls in group.classes}
        self._profiles = {
            key: profile
            for key, profile in self._profiles.items()
            if key[0].rstrip("'") not in keys
        }

    def _read_profiles(self) -> None:
        unread, self._unread_profiles = self._unread_profiles, {}
        for packed in list(unread):
            for key, profile in marshal.loads(packed).items():
                known = self._profiles.setdefault(key, profile)
                longer = max(known, profile, key=lambda each: each["invocations"])
                self._profiles[key] = longer | {"failures": known["failures"] | profile["failures"]}

    def _file(self, method: JMethod) -> str:
        name = f"{content_key(method.holder)} {method.name}{method.descriptor}"
        return f"{self._folder}/{cache.digest(name.encode(errors='surrogatepass'))}"

    def _read(self, method: JMethod) -> list[Stored]:
        data = cache.load(self._file(method))
        return marshal.loads(data) if data else []

    def versions(self, method: JMethod) -> list[Version]:
        """In the order of preference. Another program's stand in only where this one has none."""
        stored = self._read(method)
        own = [version for version in stored if version[0] == self._program]
        covered = {version[1] for version in own}
        foreign = [version for version in stored if version[1] not in covered]
        chosen = own + foreign[:_FOREIGN_VERSIONS]
        return [Version(version, self._program, self._known) for version in chosen]

    def take_usable(
        self, t: JThread, record: Record
    ) -> Iterator[tuple[int | None, Artifact, Answers]]:
        """For each entry, the best version that this run may use now. Only better ones remain."""
        method, versions = record.method, record.versions
        for version in list(versions):
            if version not in versions:
                continue
            answers = version.check.answers_if_met(t, method)
            if version not in versions:  # another thread was at it too
                continue
            if answers is not None:
                worse = versions[versions.index(version) :]
                versions[:] = [
                    v for v in versions if v not in worse or v.osr_bci != version.osr_bci
                ]
                fields, profiles = marshal.loads(version.code)
                if version.is_own:
                    self._unread_profiles[profiles] = method.holder.group
                yield version.osr_bci, Artifact(*fields), answers
            elif version.check.is_hopeless:
                versions[:] = [v for v in versions if v is not version]
                if version.is_own and version.check.changed_constant:
                    self._note_variable(version.check.changed_constant)

    def _note_variable(self, question: Question) -> None:
        if question not in self._variables:
            self._variables.add(question)
            cache.store(self._variables_file, marshal.dumps(self._variables))

    def store(self, osr_bci: int | None, artifact: Artifact, answers: Answers) -> None:
        """Of racing processes, the last to write wins."""
        requirements = marshal.dumps(requirements_of(artifact, answers))
        profiles = {
            question[1]: answer
            for question, answer in answers.given.items()
            if question[0] == "profile" and "invocations" in answer
        }
        artifact.assumptions = []  # the requirements stand for them
        code = marshal.dumps((artifact.fields(), marshal.dumps(profiles)))
        stored = [(self._program, osr_bci, requirements, code), *self._read(answers.method)]
        rivals = [version for version in stored if version[:2] == (self._program, osr_bci)]
        kept = [version for version in stored if version not in rivals[_VERSIONS_OF_ONE_ENTRY:]]
        cache.store(self._file(answers.method), marshal.dumps(kept[:_VERSIONS_IN_A_FILE]))
