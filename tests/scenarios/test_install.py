"""Installed to a prefix, gtrace needs nothing from the tree that it was built in."""

import os
import shlex
import shutil

import pytest

from harness import BUILD, SOURCE, app, need

pytestmark = pytest.mark.slow


def unpack_tarball(bench, tree):
    # A name of its own, so that a tarball that the user has made is left alone.
    name = bench.folder.name
    bench.run("make", "-C", BUILD, "dist", f"distdir={name}")
    tarball = shutil.move(BUILD / f"{name}.tar.gz", bench.folder)
    tree.mkdir()
    bench.run("tar", "-xf", tarball, "-C", tree, "--strip-components=1")
    assert list(tree.rglob("__pycache__")) == []


def clone(bench, tree):
    if not (SOURCE / ".git").exists():
        pytest.skip("the sources are not a git checkout")
    need(shutil.which("git"), "the package git")
    bench.run("git", "clone", SOURCE, tree)
    bench.run("autoreconf", "-i", cwd=tree)


def install(bench, tree, prefix):
    configured = shlex.split(bench.run(BUILD / "config.status", "--config").stdout)
    rocm = [word for word in configured if word.startswith("--with-rocm")]
    bench.run("./configure", f"--prefix={prefix}", "CFLAGS=-O0", *rocm, cwd=tree)
    bench.run("make", f"-j{len(os.sched_getaffinity(0))}", "install", cwd=tree)


@pytest.mark.parametrize("obtain", [unpack_tarball, clone], ids=["tarball", "clone"])
def test_installed_copy_traces_with_its_sources_deleted(bench, obtain):
    tree, prefix = bench.folder / "tree", bench.folder / "prefix"
    attach = prefix / "bin/gtrace-attach"
    obtain(bench, tree)
    install(bench, tree, prefix)
    manuals = sorted(page.name for page in tree.glob("man/*.[1-9]"))
    shutil.rmtree(tree)

    assert sorted(page.name for page in prefix.glob("share/man/*/*")) == manuals
    units = prefix / "lib/systemd/system"
    socket = prefix / "var/run/gtrace/gtraced.sock"
    assert f"\nExecStart={prefix}/sbin/gtraced\n" in (units / "gtraced.service").read_text()
    assert f"\nListenStream={socket}\n" in (units / "gtraced.socket").read_text()

    # With no options, the daemon and the launcher meet under the prefix.
    assert "recording to" in bench.start(prefix / "sbin/gtraced").stderr.readline()
    summary = bench.run(attach, app("mutex_wait"), 1).stderr
    assert f"run 1 in {prefix}/var/lib/gtrace/traces.db" in summary

    bench.use_gpu()
    bench.run(attach, "-o", bench.db.path, app("hsa_signals"), "destroy", 20)
    bench.assert_matches_truth()
