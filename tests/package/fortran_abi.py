"""Prints C++ assertions that hold if the Fortran modules match the C headers.

fortran_abi.py PROTOTYPES HEADER_DIR MODULE..., where PROTOTYPES is what gfortran -fc-prototypes
makes of the modules. It fails if a C function or field has no binding, and writes everything.f90,
which compiles only if every C name is public in Fortran.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PREAMBLE = """
#include <type_traits>
#include "core/error.h"

// How a value is passed and stored: as a pointer, an integer, a real or a struct, and its size.
template <class T> constexpr size_t kind = 1000 * std::is_pointer_v<T> +
    2000 * std::is_floating_point_v<T> + 4000 * std::is_class_v<T> + sizeof(T);
template <> constexpr size_t kind<void> = 0;
template <size_t...> struct kinds {};
template <class R, class... A> kinds<kind<R>, kind<A>...> signature(R (*)(A...));
"""

STRUCT = re.compile(r"typedef struct (tropic_\w+) \{(.*?)\} \w+;", re.S)
FUNCTION = re.compile(r"^\w[\w *]*?\b(tropic_\w+) \(.*\);", re.M)
CONSTANT = re.compile(r"(TROPIC_\w+) = (-?\d+)")
C_FUNCTION = re.compile(r"^(?!typedef)\w[\w *]*[ *](tropic_\w+)\(", re.M)
C_MACRO = re.compile(r"#define (TROPIC_\w+) \(?(?:-?\d|INT)")


def check_nothing_is_missing(headers: str, module: str, bound: set[str]) -> None:
    declared = C_FUNCTION.findall(headers)
    assert len(declared) == len(set(re.findall(r"(?<!sizeof)[ *](tropic_\w+)\((?!\*)", headers)))
    for name in declared:
        assert {name, f"{name}_fortran"} & bound, f"{name} has no Fortran interface"
    names = [*declared, *dict(STRUCT.findall(headers)), *dict(CONSTANT.findall(headers))]
    uses = "".join(f"use {module}, only: {name}\n" for name in names + C_MACRO.findall(headers))
    Path("everything.f90").write_text(f"{uses}end\n")


def fields_of(body: str) -> list[str]:
    declarators = re.sub(r"\)\([^)]*\)|\[\w+\]", "", body)
    return re.findall(r"(\w+) ?[,;]", declarators)


def struct_checks(name: str, body: str, c_body: str) -> Iterator[str]:
    # By name, since a field that fits in the padding changes no size and no offset.
    missing = set(fields_of(c_body)) - set(fields_of(body))
    assert not missing, f"Fortran's {name} lacks {', '.join(missing)}"
    yield f"sizeof({name}) == sizeof(fortran::{name})"
    for field in fields_of(body):
        yield f"offsetof({name}, {field}) == offsetof(fortran::{name}, {field})"
        yield f"kind<decltype({name}::{field})> == kind<decltype(fortran::{name}::{field})>"


def main() -> None:
    prototypes = re.sub(r"/\*.*?\*/ ?", "", Path(sys.argv[1]).read_text())
    prototypes = re.sub(r"long_double (\w+) ?", r"long double \1", prototypes)
    modules = [Path(name) for name in sys.argv[3:]]
    fortran = "".join(module.read_text() for module in modules)
    headers = ["tropic.h", "graph.h", "cuda.h"]
    if len(modules) > 1:
        headers += sorted(path.name for path in Path(sys.argv[2]).glob("mpi*.h"))

    constants = dict(CONSTANT.findall(fortran))
    checks = [f"{name} == {value}" for name, value in constants.items()]

    sizes = re.findall(r":: (tropic_\w+)\n +integer\(c_size_t\) :: size = (\d+)", fortran)
    checks += [f"sizeof({name}) == {size}" for name, size in sizes]

    structs = dict(STRUCT.findall(prototypes))
    functions = {match[1]: match[0] for match in FUNCTION.finditer(prototypes)}
    assert len(sizes) >= 3
    assert len(structs) == fortran.count("type, bind(c)")
    assert len(functions) == len(re.findall(r'\)[ &\n]+bind\(c(?:\)|, name="tropic_)', fortran))
    text = "".join(Path(sys.argv[2], header).read_text() for header in headers)
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    check_nothing_is_missing(text, modules[-1].stem, set(functions))
    c_structs = dict(STRUCT.findall(text))
    for name, body in structs.items():
        checks += struct_checks(name, body, c_structs[name])
    checks += [
        f"std::is_same_v<decltype(signature({name})), decltype(signature(fortran::{name}))>"
        for name in functions
    ]

    print(*(f"#include <tropic/{header}>" for header in headers), PREAMBLE, sep="\n")
    print("namespace fortran {")
    # Structs that hold others come last.
    for name in sorted(structs, key=lambda name: "tropic_" in structs[name]):
        print(f"struct {name} {{{structs[name]}}};")
    print(*functions.values(), "}", sep="\n")
    print(*(f"static_assert({check});" for check in checks), sep="\n")


if __name__ == "__main__":
    main()
