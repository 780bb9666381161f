"""Format checking (JVMS 4.8): all that can be refused from one class file's bytes alone.

After it passes, no accessor of the file fails. Errors have HotSpot's classes and wording.
"""

from __future__ import annotations

from jitvm.classfile.access import ACC_INTERFACE, ACC_MODULE, ACC_STATIC
from jitvm.classfile.attribute_check import AttributeCheck, check_class_flags
from jitvm.classfile.attributes import read
from jitvm.classfile.descriptors import argument_slots
from jitvm.classfile.errors import (
    UNSUPPORTED_CLASS_VERSION_ERROR,
    ClassFileError,
    format_error,
)
from jitvm.classfile.flag_rules import is_legal_field, is_legal_method
from jitvm.classfile.names import NameRules
from jitvm.classfile.pool_check import PoolCheck
from jitvm.classfile.reader import MAGIC, NEWEST_VERSION, ClassFile, Members

OLDEST_VERSION = 45
PREVIEW_MINOR = 65535
MAX_ARGUMENT_SLOTS = 255

_OBJECT = "java/lang/Object"


def read_checked(data: bytes, name: str | None = None, *, preview: bool = False) -> ClassFile:
    """Read and check a class file. `name` words the refusal of one too damaged to name itself."""
    try:
        file = ClassFile(data)
    except ClassFileError as error:
        name = name or "<Unknown>"
        magic, minor, major = read(">IHH", data)
        if magic == MAGIC:
            _check_version(name, major, minor, preview)
        raise _naming(error, name) from None
    check_format(file, preview=preview)
    return file


def check_format(file: ClassFile, *, preview: bool = False) -> None:
    _check_version(file.name, file.major, file.minor, preview)
    try:
        _check_contents(file)
    except ClassFileError as error:
        raise _naming(error, file.name) from None


def _naming(error: ClassFileError, name: str) -> ClassFileError:
    """The error with the class's name, which the reader's own errors lack."""
    if not error.anonymous:
        return error
    return format_error(f"{error.message} in class file {name}")


def _check_contents(file: ClassFile) -> None:
    if file.flags & ACC_MODULE:  # before the pool, whose module entries would be refused first
        check_class_flags(file, file.flags)
    names = NameRules(file.name, file.major)
    constants = PoolCheck(file.pool, file.major, names)
    constants.run()
    _check_header(file, names)
    attributes = AttributeCheck(file, constants)
    _check_fields(file, names, attributes)
    _check_methods(file, names, attributes)
    attributes.check_class()
    if file.end != len(file.data):
        raise format_error(f"Extra bytes at the end of class file {file.name}")


def _check_version(name: str, major: int, minor: int, preview: bool) -> None:
    version = f"(class file version {major}.{minor})"
    if major < OLDEST_VERSION:
        message = f"{name} {version} was compiled with an invalid major version"
    elif major > NEWEST_VERSION:
        message = (
            f"{name} has been compiled by a more recent version of the Java Runtime {version}, "
            "this version of the Java Runtime only recognizes class file versions "
            f"up to {NEWEST_VERSION}.0"
        )
    elif major < 56 or minor == 0:
        return
    elif minor != PREVIEW_MINOR:
        message = f"{name} {version} was compiled with an invalid non-zero minor version"
    elif major != NEWEST_VERSION:
        message = (
            f"{name} {version} was compiled with preview features that are unsupported. "
            "This version of the Java Runtime only recognizes preview features "
            f"for class file version {NEWEST_VERSION}.{PREVIEW_MINOR}"
        )
    elif not preview:
        message = (
            f"Preview features are not enabled for {name} {version}. "
            "Try running with '--enable-preview'"
        )
    else:
        return
    raise ClassFileError(UNSUPPORTED_CLASS_VERSION_ERROR, message)


def _check_header(file: ClassFile, names: NameRules) -> None:
    check_class_flags(file, file.flags)
    if file.name[0] == "[":
        raise format_error("Bad class name in class file <Unknown>")
    if file.super_name is None:
        if file.name != _OBJECT:
            raise names.error("Invalid superclass index 0")
        if file.interfaces:
            raise names.error("java.lang.Object cannot implement an interface")
    elif file.super_name[0] == "[":
        raise names.error("Bad superclass name")
    elif file.flags & ACC_INTERFACE and file.super_name != _OBJECT:
        raise names.error("Interfaces must have java.lang.Object as superclass")
    seen = set()
    for interface in file.interfaces:
        if interface[0] == "[":
            raise names.error("Bad interface name")
        if interface in seen:
            raise names.error(f'Duplicate interface name "{interface}"')
        seen.add(interface)


def _check_fields(file: ClassFile, names: NameRules, attributes: AttributeCheck) -> None:
    in_interface = bool(file.flags & ACC_INTERFACE)
    for field in file.fields:
        if not is_legal_field(field.flags, in_interface, file.major):
            raise format_error(f"Illegal field modifiers in class {file.name}: 0x{field.flags:X}")
        names.check_field(field.name, field.descriptor)
        attributes.check_field(field)
    _check_distinct(file.fields, "field", names)


def _check_methods(file: ClassFile, names: NameRules, attributes: AttributeCheck) -> None:
    in_interface = bool(file.flags & ACC_INTERFACE)
    for method in file.methods:
        name, descriptor, flags = method.name, method.descriptor, method.flags
        names.check_method(name, descriptor)
        if name == "<clinit>":
            if not flags & ACC_STATIC:
                raise names.error("Method <clinit> is not static")
            if file.major >= 51 and descriptor != "()V":
                raise names.illegal_signature("Method", name, descriptor)
        elif not is_legal_method(flags, name, in_interface, file.major):
            raise format_error(
                f"Method {name} in class {file.name} has illegal modifiers: 0x{flags:X}"
            )
        elif in_interface and name == "<init>":
            raise format_error(
                f"Interface cannot have a method named <init>, class file {file.name}"
            )
        if name[0] == "<" and descriptor[-1] != "V":
            raise names.illegal_signature("Method", name, descriptor)
        slots = argument_slots(descriptor) + (not flags & ACC_STATIC)
        if slots > MAX_ARGUMENT_SLOTS:
            raise names.error("Too many arguments in method signature")
        attributes.check_method(method, slots)
    _check_distinct(file.methods, "method", names)


def _check_distinct(members: Members, role: str, names: NameRules) -> None:
    seen = set()
    for member in members:
        key = member.name, member.descriptor
        if key in seen:
            raise names.error(f'Duplicate {role} name "{key[0]}" with signature "{key[1]}"')
        seen.add(key)
