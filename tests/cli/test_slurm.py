"""Against a real Slurm, started on loopback in a network namespace of its own."""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import trees
from safetensors.numpy import load_file
from trees import contents

pytestmark = pytest.mark.slurm

CONFIGURATION = """
ClusterName=local
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge/sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/ctld.pid
SlurmdPidFile={root}/d.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=debug Nodes=ALL Default=YES
"""
EXAMPLES = Path(__file__).parents[2] / "examples"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def slurm():
    """Runs a shell command on the cluster, and returns what it prints."""
    namespace, daemons = f"eed-test-{os.getpid()}", []
    inside = ["nsenter", f"--net=/run/netns/{namespace}"]
    with tempfile.TemporaryDirectory() as root:
        for folder in (root, *(f"{root}/{name}" for name in ("state", "spool", "munge"))):
            os.makedirs(folder, exist_ok=True)
            os.chmod(folder, 0o755)
        host = socket.gethostname().partition(".")[0]
        Path(root, "slurm.conf").write_text(CONFIGURATION.format(host=host, root=root))
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
        environment = os.environ | {"SLURM_CONF": f"{root}/slurm.conf", "PATH": path}

        def run(command, check=True):
            done = subprocess.run(
                [*inside, "bash", "-c", command],
                env=environment,
                capture_output=True,
                text=True,
                timeout=300,
            )
            logs = "".join(log.read_text() for log in Path().glob("slurm-*.out"))
            assert not (check and done.returncode), done.stderr + logs
            return done.stdout

        def launch(command):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            daemons.append(subprocess.Popen([*inside, *command.split()], env=environment, **quiet))

        subprocess.run(["ip", "netns", "add", namespace], check=True, env=environment)
        try:
            # Names do not resolve with 127.0.0.1 alone.
            run("ip link set lo up && ip address add 127.0.0.2/8 dev lo")
            munge = f"{root}/munge"
            run(f"mungekey -c -k {munge}/key")
            files = f"--socket {munge}/sock --key-file {munge}/key --pid-file {munge}/pid"
            launch(f"munged -F {files} --seed-file {munge}/seed --origin 127.0.0.1")
            wait_until(Path(munge, "sock").exists)
            launch("slurmctld -D")
            launch("slurmd -D")
            wait_until(lambda: "idle" in run("sinfo -h -o %T", check=False))
            yield run
        finally:
            run("scancel --user=root", check=False)
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
            subprocess.run(["ip", "netns", "delete", namespace], check=True, env=environment)


@pytest.fixture
def plain(eed):
    eed("diffuse", trees.cityscapes("src", count=5), "plain")
    return contents("plain")


@pytest.mark.parametrize(
    ("launch", "shards"),
    [
        ("sbatch --wait --array=0-3 --wrap '{}'", 4),
        ("sbatch --wait --array=0-6:3 --wrap '{}'", 3),
        ("srun -n 2 {}", 2),
        ("sbatch --wait --array=0-1 -n 2 --wrap 'srun {}'", 4),
        ("sbatch --wait -n 2 --wrap '{}'", 1),
    ],
)
def test_shards_make_the_same_duplicate(eed, slurm, plain, launch, shards):
    slurm(launch.format("eed diffuse src dst --shard slurm"))
    assert contents("dst") == plain
    assert len(list(Path("dst").glob(".eed-journal*"))) == shards
    eed("verify", "dst")


def test_without_the_flag_each_task_does_everything(slurm, plain):
    task = shlex.quote("eed diffuse src dst$SLURM_ARRAY_TASK_ID$SLURM_PROCID")
    slurm(f"sbatch --wait --array=0-1 -n 2 --wrap {shlex.quote(f'srun bash -c {task}')}")
    assert all(contents(f"dst{task}") == plain for task in ("00", "01", "10", "11"))


def test_the_example_requeues_and_verifies(eed, slurm):
    flags = "--steps 20000 --solver exact"
    trees.flat("src", 24)
    slurm(f"SHARDS=2 CPUS=1 {EXAMPLES}/submit.sh src dst {flags}")
    wait_until(lambda: Path("dst/000.png").exists())
    array = slurm("squeue -h -n eed -o %F").split()[0]
    slurm(f"scancel --batch --signal=USR1 {array}_0")
    wait_until(lambda: slurm(f"squeue -h -j {array}_0 -o %T").strip() == "PENDING")
    # Slurm would wait two minutes, and fails a job that restarts in the second it was requeued.
    slurm(f"scontrol update JobId={array}_0 StartTime=now+3")
    wait_until(lambda: not slurm("squeue -h"), 300)
    logs = "".join(log.read_text() for log in Path().glob("slurm-*.out"))
    assert "eed: stopped" in logs
    assert "24 files, complete and whole" in logs


def test_srun_trains_one_model_or_one_each(slurm, eed):
    trees.camvid("data")
    train = "eed train segment data --preset smoke --model mini"
    printed = slurm(f"GLOO_SOCKET_IFNAME=lo srun -n 2 {train} --out together --shard slurm")
    assert printed.count("trained in") == 1
    slurm(f"srun -n 2 bash -c '{train} --out run$SLURM_PROCID --seed $SLURM_PROCID'")
    assert all(load_file(f"{run}/weights.safetensors") for run in ("together", "run0", "run1"))


def test_a_study_spreads_over_an_array(slurm, eed):
    trees.camvid("data")
    slurm(
        "sbatch --wait --array=0-2 --wrap "
        "'eed train study camvid --smoke --data camvid=data --out s --shard slurm'"
    )
    assert [log.read_text().count("trained in") for log in Path().glob("slurm-*.out")] == [1, 1, 1]
    assert "RandomEED" in eed("evaluate", "s").out
