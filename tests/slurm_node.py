"""A real Slurm of one node on loopback, with two pretend GPUs.

Its settings, keys and state are all in one folder, and its commands are reached through wrappers
that name them. So it neither reads nor touches a Slurm that the machine may have.
"""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import time

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2,batch_sched_delay=0,bf_interval=2
KillWait=3
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=200000 Gres=gpu:2 State=UNKNOWN
PartitionName=cpus Nodes=ALL Default=YES State=UP
PartitionName=gpus Nodes=ALL State=UP
"""
# Each call is noted, and a file `forbid` stands for a site that allows no requeueing.
WRAPPER = """#!/bin/sh
echo "$*" >> {folder}/{name}.calls
[ "$1" = requeue ] && [ -e {folder}/forbid ] && exit 1
SLURM_CONF={folder}/slurm.conf exec {real} "$@"
"""
PATH = f"{os.environ['PATH']}:/usr/sbin"


def installed():
    return all(
        shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch")
    )


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return found


@contextlib.contextmanager
def running(folder):
    """Yields a function that runs one of its commands. Jobs need `folder/bin` on their path."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        ports = [probe.getsockname()[1] for probe in (one, two)]
    host = socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(
        CONFIG.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
    )
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    (folder / "munge.key").write_bytes(os.urandom(64))
    (folder / "munge.key").chmod(0o600)
    for name in ("state", "spool", "bin"):
        (folder / name).mkdir()
    for name in (
        "sbatch",
        "srun",
        "squeue",
        "scancel",
        "scontrol",
        "sinfo",
        "sacct",
        "sacctmgr",
        "sshare",
    ):
        (folder / "bin" / name).write_text(
            WRAPPER.format(folder=folder, name=name, real=shutil.which(name))
        )
        (folder / "bin" / name).chmod(0o755)

    def ask(name, *arguments):
        return subprocess.run(
            [folder / "bin" / name, *arguments], capture_output=True, text=True
        ).stdout

    def start(*command):
        environment = {"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        daemon = daemons.enter_context(
            subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        )
        daemons.callback(daemon.terminate)

    with contextlib.ExitStack() as daemons:
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists, 30)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle\n" in ask("sinfo", "--noheader", "--format=%t"), 60)
        try:
            yield ask
        finally:
            ask("scancel", "--me")
            wait_for(lambda: not ask("squeue", "--noheader"), 60)
