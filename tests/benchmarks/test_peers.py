"""The race against other toolkits, with small scripts in their place."""

import sys
import time

import pytest
import tiny

sys.path.append(str(tiny.ROOT))
from benchmarks.bench import ROUNDS
from benchmarks.peers import eole, marian, process, race, sockeye
from benchmarks.peers.task import Setup, command_line

# As Marian 1.12.42 and eole 0.6.4 print them.
MARIAN_UPDATE = (
    "[2026-12-31 02:45:46] Ep. 1 : Up. 2 : Sen. 178 : Cost 8.78398037 * 2,112 @ 2,112 after 3,912"
    " : Time 1.61s : 1314.29 words/s : gNorm 1.7699"
)
MARIAN_ABORT = [
    "[2026-12-31 02:49:55] Error: Unsupported type for element-wise operation: float16",
    "[2026-12-31 02:49:55] Error: Aborted from void marian::cpu::Element",
    "[0x5642f645b081]    _start                                             + 0x21",
]
EOLE_UPDATE = (
    "[2026-12-31 02:48:15,758 INFO] Step  4/100000; acc: 0.1; ppl: 3776.94; xent: 8.24; "
    "aux: 0.000; mtp: 0.000; attn_ent: 0.000; lr: 1.00e-04; sents:     113; bsz: 1356/1824/113; "
    "3786/5093 tok/s;      4 sec;"
)
ENDLESS = "while True: time.sleep(0.002); print('target tokens: 100')"


@pytest.fixture
def environments(tmp_path):
    for toolkit in ("steady", "frail"):
        (tmp_path / toolkit / "bin").mkdir(parents=True)
        (tmp_path / toolkit / "bin" / "python").symlink_to(sys.executable)
    return tmp_path


def stand_in(toolkit, script):
    return Setup(toolkit, "fp32", ["-c", f"import time\n{script}"], sockeye.target_tokens)


@pytest.mark.parametrize(
    ("peer", "line", "tokens"),
    [
        (marian, MARIAN_UPDATE, 2112),
        (marian, "[2026-12-31 02:45:42] [data] Done reading 28,987 sentences", None),
        (eole, EOLE_UPDATE, 1824),
        (eole, EOLE_UPDATE.replace("1356/1824/113", " 356/ 824/13"), 824),
        (eole, "[2026-12-31 02:48:09,378 INFO] Batch size: 2048", None),
        (sockeye, "target tokens: 1948", 1948),
        (sockeye, "[INFO:sockeye.data_io] Bucket (8, 8): ~1961.6 target tokens/batch", None),
    ],
)
def test_only_an_updates_target_tokens_are_read(peer, line, tokens):
    assert peer.target_tokens(line) == tokens


def test_options_become_flags_and_zero_is_kept():
    options = {"tied": True, "sets": ["a", "b"], "dropout": 0.0, "threads": 1}
    assert " ".join(command_line(options)) == "--tied --sets a b --dropout 0.0 --threads 1"


def test_marians_error_is_reported_and_not_its_stack():
    assert process.complaint(MARIAN_ABORT).endswith("operation: float16")


def test_a_peer_does_no_work_between_its_turns(environments):
    script = "while True: time.sleep(0.1); print('target tokens: 100')"
    peer = process.PeerProcess(stand_in("steady", script), environments, environments)
    try:
        peer.speed(1)
        time.sleep(0.5)
        # At most one of the three updates was under way when the peer was suspended.
        assert peer.speed(3) <= 300 / 0.2
    finally:
        peer.close()


def test_a_peer_that_hangs_is_ended(environments, monkeypatch):
    monkeypatch.setattr(process, "PATIENCE", 0.2)
    peer = process.PeerProcess(stand_in("frail", "time.sleep(60)"), environments, environments)
    with pytest.raises(process.PeerFailed, match="hung"):
        peer.speed(1)
    peer.close()


@pytest.mark.parametrize("updates", [0, race.WARM_UP_UPDATES + race.UPDATES_PER_ROUND + 1])
def test_peers_that_fail_are_reported_and_the_rest_go_on(environments, updates):
    frail = f"for _ in range({updates}): print('target tokens: 100')\nraise MemoryError('full')"
    setups = [stand_in("absent", ENDLESS), stand_in("frail", frail), stand_in("steady", ENDLESS)]
    speeds, facts = race.race({"ours": lambda steps: 1.0}, setups, environments, environments)
    assert set(speeds) == {"ours", "steady fp32"}
    assert len(speeds["steady fp32"]) == ROUNDS
    assert facts["target_tokens_per_update"] == {"steady fp32": 100}
    assert "make peers" in facts["failed"]["absent fp32"]
    assert facts["failed"]["frail fp32"] == "it ended with status 1: MemoryError: full"


def test_the_fastest_peer_is_the_one_with_the_best_median():
    peers = {"erratic": [1.0, 9.0, 1.0], "steady": [2.0, 2.0, 4.0]}
    found = race.against_fastest([6.0, 6.0, 6.0], peers)
    assert found == {"peer": "steady", "ratio": 3.0, "ratio_min": 1.5, "ratio_max": 3.0}
    assert race.against_fastest([6.0], {})["ratio"] is None
