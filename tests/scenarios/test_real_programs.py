"""Everyday programs print and return the same with gtrace as without."""

import sys

import pytest
from unusual import PLANTED, keep_every_wait, scene, tool, trace_unchanged, unshare

BASH = """
trap 'echo caught' USR1; kill -USR1 $$
exec 7>numbers; seq 1000 >&7; exec 7>&-
diff <(sort -n numbers) numbers && yes | head -1
sleep 60 & kill $!; wait $! 2>/dev/null; echo $?
ls /proc/self/fd; grep -E 'Sig(Blk|Ign)|Threads' /proc/self/status
no-such-command; exit 3
"""

GIT = """
set -e; rm -rf repo; git init -q -b main repo; cd repo
export GIT_AUTHOR_DATE='2020-01-01 0:0 +0000' GIT_COMMITTER_DATE='2020-01-01 0:0 +0000'
for i in $(seq 50); do seq $i 500 > $i; done
git add .; git -c user.name=A -c user.email=a@example.org commit -qm numbers
git -c pack.threads=4 gc -q; git grep --threads=4 -c 499; git fsck; git log --format=%H
"""

MAKE = """
printf 'all: 1 2 3 4 5 6\\n\\t@cat $^; rm $^\\n%%:\\n\\t@+echo $@ > $@\\nMakefile: ;' > Makefile
make -j4
"""

PYTHON = """
import concurrent.futures, hashlib, subprocess
def work(n):
    return hashlib.sha1(subprocess.check_output(["seq", str(n * 1000)])).hexdigest()
print(*concurrent.futures.ThreadPoolExecutor(4).map(work, range(12)))
"""

NODE = """
const {Worker} = require("worker_threads");
const code = "require('worker_threads').parentPort.postMessage(6 * 7)";
new Worker(code, {eval: true}).on("message", answer =>
    require("crypto").pbkdf2("a", "b", 1000, 8, "sha1", (_, key) =>
        console.log(answer, key, require("child_process").execSync("echo child").toString())));
"""

JAVA = """
class Sum {
    public static void main(String[] arguments) throws Exception {
        System.out.println(java.util.stream.LongStream.range(0, 100000).parallel().sum());
        System.gc();
        System.exit(new ProcessBuilder("true").start().waitFor());
    }
}
"""

PROGRAMS = {
    "bash": ["bash", "-c", BASH],
    "git": ["sh", "-c", GIT],
    "make": ["sh", "-c", MAKE],
    "python3": [sys.executable, "-c", PYTHON],
    "node": ["node", "-e", NODE],
    "xz": ["sh", "-c", "seq 200000 | xz -1 -T4 --block-size=64k | xz -d -T4 | cksum"],
}


@pytest.mark.parametrize("locks", ["contended", "all"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_is_unchanged(bench, name, locks):
    tool(name)
    status = 3 if name == "bash" else 0
    result = trace_unchanged(bench, *PROGRAMS[name], flags=(f"--locks={locks}",), status=status)

    assert result.stdout
    bench.db.assert_complete()


@pytest.mark.slow
def test_java_is_unchanged(bench):
    tool("javac")
    (bench.folder / "Sum.java").write_text(JAVA)
    command = [tool("java"), "-XX:-UsePerfData", "Sum.java"]
    result = trace_unchanged(bench, *command, flags=("--locks=all",))

    assert result.stdout == "4999950000\n"
    assert bench.db.value("SELECT count(DISTINCT tid) FROM locks") > 4
    bench.db.assert_complete()


def test_mpirun_is_unchanged_and_its_ranks_are_known(bench):
    mpirun = [tool("mpirun.openmpi"), "--allow-run-as-root", "--oversubscribe", "-n", 3]
    # It listens on every interface, so it gets a network that has only the loopback.
    isolated = [*unshare(bench, "-Urn"), "sh", "-c", '"$0" link set lo up && exec "$@"', tool("ip")]
    settings = {
        "OMPI_MCA_plm": "isolated",
        "OMPI_MCA_orte_tmpdir_base": str(bench.folder),
        "HWLOC_COMPONENTS": "-gl,-opencl",  # or it looks for X servers
    }
    keep_every_wait(bench)
    trace_unchanged(bench, *isolated, *mpirun, *scene("processes", "plant", 10), env=settings)

    by_rank = f"""SELECT rank, count(*) FROM locks JOIN processes USING (process_id)
                  WHERE rank IS NOT NULL AND {PLANTED} GROUP BY 1"""
    assert bench.db.rows(by_rank) == [(0, 10), (1, 10), (2, 10)]
    bench.db.assert_complete()
