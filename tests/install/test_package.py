"""`cmake --install` and the Debian package, used outside the checkout."""

import re
import shutil

import pytest

from install.harness import DAYFERRY, FIRST_BUDGETS, output_of


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs Debian's packaging tools")
    folder = tmp_path_factory.mktemp("package")
    output_of("cpack", "--config", DAYFERRY.parent / "CPackConfig.cmake", "-B", folder)
    (deb,) = folder.glob("dayferry_*.deb")
    return deb


@pytest.fixture(scope="module")
def unpacked(package):
    output_of("dpkg-deb", "--extract", package, package.parent / "root")
    return package.parent / "root/usr"


def needed_libraries(program):
    return re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", program))


@pytest.mark.parametrize("installation", ["prefix", "unpacked"])
def test_the_installed_program_runs_the_installed_example(request, site, installation):
    root = request.getfixturevalue(installation)
    shutil.copy(root / "share/doc/dayferry/examples/vendor-drop.yaml", site.feeds / "copy.yaml")
    site.drop(7)
    assert site.run("copy", "--date", "2025-01-06", program=root / "bin/dayferry") == 0
    assert site.daily_budgets() == FIRST_BUDGETS


def test_the_package_depends_on_the_owner_of_each_library(package, unpacked):
    depends = {entry.split()[0]
               for entry in output_of("dpkg-deb", "--field", package, "Depends").split(",")}
    owners = {output_of("dpkg-query", "--search", f"*-linux-*/{library}").split(":")[0]
              for library in needed_libraries(unpacked / "bin/dayferry")}
    assert depends == owners | {"tzdata"}


def test_the_package_puts_files_where_debian_looks(unpacked):
    for path in ("man/man1/dayferry.1.gz", "bash-completion/completions/dayferry",
                 "zsh/vendor-completions/_dayferry", "doc/dayferry/copyright"):
        assert (unpacked / "share" / path).is_file()


def test_the_package_meets_the_licences_of_its_libraries(unpacked):
    shared = {name.split(".so")[0] for name in needed_libraries(unpacked / "bin/dayferry")}
    assert {"libcsv", "libglib-2.0"} <= shared
    if "libssh2" not in shared:
        notices = unpacked / "share/doc/dayferry/libssh2"
        assert "Redistributions in binary form" in (notices / "COPYING").read_text()
        assert "License: ISC" in (notices / "copyright").read_text()
