"""Builds or runs each code block of a README, in order, from the folder that holds it.

  sh       runs under bash -e
  c        is saved as example.c and built against the install in PKG_CONFIG_PATH, then run
  cmake    is the body of a project that builds example.c against that install
  python   runs with the package from the build
  text     must be part of what the block before it printed

Any other kind of block fails, so that none goes untested.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)

# `./dev test` is what runs this test. CI's wheel stage runs `pip install .`, which takes minutes.
RUN_ELSEWHERE = re.compile(r"^(\./dev test|pip install \.)( +#.*)?$", re.M)

C_COMMANDS = """
cc -std=c11 -Wall -Wextra -Werror example.c $(pkg-config --cflags --libs tropic) -o example
./example
"""

CMAKE_HEADER = """
cmake_minimum_required(VERSION 3.22)
project(Example C)
"""

CMAKE_COMMANDS = """
cp example.c build-example
cmake -S build-example -B build-example/build -DCMAKE_PREFIX_PATH="$INSTALL"
cmake --build build-example/build
"""


def run(*command: str) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(result.stdout[-4000:], flush=True)
    result.check_returncode()
    return result.stdout


def run_block(language: str, code: str) -> str:
    if language == "python":
        return run(sys.executable, "-c", code)
    if language == "c":
        Path("example.c").write_text(code)
        code = C_COMMANDS
    elif language == "cmake":
        Path("build-example").mkdir(exist_ok=True)
        Path("build-example/CMakeLists.txt").write_text(CMAKE_HEADER + code)
        code = CMAKE_COMMANDS
    elif language != "sh":
        sys.exit(f"no way to test a block marked {language!r}")
    return run("bash", "-e", "-o", "pipefail", "-c", RUN_ELSEWHERE.sub("", code))


def main() -> None:
    readme = Path("README.md").read_text()
    blocks = BLOCK.findall(readme)
    assert blocks
    assert 2 * len(blocks) == readme.count("```"), "a block is indented or left open"
    printed = ""
    for language, code in blocks:
        print(f"---- {language}\n{code}", flush=True)
        if language == "text":
            assert code in printed, "the block before did not print this"
        else:
            printed = run_block(language, code)


if __name__ == "__main__":
    main()
