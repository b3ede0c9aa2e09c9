"""A real Slurm on loopback, whose nodes have two pretend GPUs each.

Its settings, keys and state are all in one folder, and its commands are reached through wrappers
that name them. So it neither reads nor touches a Slurm or a database that the machine may have.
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
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2,batch_sched_delay=0,bf_interval=2
KillWait=3
GresTypes=gpu
PartitionName=cpus Nodes=ALL Default=YES State=UP
PartitionName=gpus Nodes=ALL State=UP
"""
NODE = """
NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=2 RealMemory=200000 \
Gres=gpu:2
"""
ACCOUNTING = """
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={folder}/munge.socket
"""
SLURMDBD = """
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost={host}
DbdAddr=127.0.0.1
DbdPort={port}
SlurmUser={user}
PidFile={folder}/slurmdbd.pid
LogFile={folder}/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={database_port}
StorageUser=slurm
"""
# Each call is noted, and a file `forbid` stands for a site that allows no requeueing.
WRAPPER = """#!/bin/sh
echo "$*" >> {folder}/{name}.calls
[ "$1" = requeue ] && [ -e {folder}/forbid ] && exit 1
SLURM_CONF={folder}/slurm.conf exec {real} "$@"
"""
COMMANDS = "sbatch srun squeue scancel scontrol sinfo sacct sacctmgr sshare"
PROGRAMS = "munged slurmctld slurmd slurmdbd mariadbd mariadb-install-db sbatch"
PATH = f"{os.environ['PATH']}:/usr/sbin"


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    """Jobs need `folder/bin` on their path."""

    def __init__(self, folder, daemons):
        self.folder = folder
        self.daemons = daemons
        host = socket.gethostname().split(".")[0]
        self.names = {"folder": folder, "host": host, "user": getpass.getuser()}
        self.environment = {"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        for name in ("state", "spool", "bin"):
            (folder / name).mkdir()
        for name in COMMANDS.split():
            wrapper = WRAPPER.format(folder=folder, name=name, real=shutil.which(name))
            self.write(f"bin/{name}", wrapper, 0o755)

    def write(self, name, text, mode=0o600):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(mode)

    def ask(self, name, *arguments):
        command = [self.folder / "bin" / name, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def start(self, *command):
        daemon = subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL)
        self.daemons.enter_context(daemon)
        self.daemons.callback(daemon.terminate)

    def start_munge(self):
        self.write("munge.key", os.urandom(64).hex())
        files = [f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        socket_file = self.folder / "munge.socket"
        self.start("munged", "--foreground", "--force", f"--socket={socket_file}", *files)
        wait_for(socket_file.exists, 30)

    def start_accounting(self):
        """Start a database and slurmdbd, and return the lines that slurm.conf needs for them."""
        database = ["--no-defaults", f"--datadir={self.folder}/database"]
        database += [f"--user={self.names['user']}", "--innodb-flush-log-at-trx-commit=0"]
        subprocess.run(["mariadb-install-db", *database], check=True, capture_output=True)
        self.write(
            "database.sql", "GRANT ALL ON slurm_acct_db.* TO slurm@localhost IDENTIFIED BY '';"
        )
        database_port = free_port()
        self.start(
            "mariadbd",
            *database,
            f"--init-file={self.folder}/database.sql",
            f"--socket={self.folder}/database.socket",
            "--bind-address=127.0.0.1",
            f"--port={database_port}",
        )
        wait_for(lambda: is_listening(database_port), 60)

        port = free_port()
        settings = SLURMDBD.format(port=port, database_port=database_port, **self.names)
        self.write("slurmdbd.conf", settings)
        self.start("slurmdbd", "-D")
        wait_for(lambda: is_listening(port), 60)
        return ACCOUNTING.format(port=port, **self.names)

    def start_slurm(self, nodes, more_settings):
        settings = [NODE.format(name=name, port=free_port(), **self.names) for name in nodes]
        settings += [CONFIG.format(port=free_port(), **self.names), more_settings]
        self.write("slurm.conf", "".join(settings), 0o644)
        self.write("gres.conf", "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
        self.start("slurmctld", "-D")
        for name in nodes:
            self.start("slurmd", "-D", "-N", name)

        def states():
            return self.ask("sinfo", "--noheader", "--Node", "--partition=cpus", "--format=%t")

        wait_for(lambda: states().split() == ["idle"] * len(nodes), 60)


@contextlib.contextmanager
def running(folder, nodes, accounting):
    missing = [name for name in PROGRAMS.split() if not shutil.which(name, path=PATH)]
    assert not missing, "install the packages that docs/architecture.md lists for make test-slurm"
    with contextlib.ExitStack() as daemons:
        cluster = Cluster(folder, daemons)
        cluster.start_munge()
        cluster.start_slurm(nodes, cluster.start_accounting() if accounting else "")
        try:
            yield cluster
        finally:
            cluster.ask("scancel", "--me")
            wait_for(lambda: not cluster.ask("squeue", "--noheader"), 60)
