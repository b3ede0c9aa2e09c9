"""How many threads each job gets."""

import tiny

from pbdmt.study.scheduling import training_threads

LARGE = {
    "network": {"width": 512, "feed_forward": 2048},
    "training": {"batch_tokens": 4096, "steps": 100},
}
OTHER_ROWS = ["PBD-MT", "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"]


def plan_of(**changes):
    return tiny.project(rows=dict.fromkeys(OTHER_ROWS), **changes).plan


def test_a_model_that_trains_alone_takes_every_core():
    assert list(training_threads(plan_of(translator=LARGE), cores=8).values()) == [8]


def test_seeds_share_the_cores():
    plan = plan_of(translator=LARGE, seeds=[1, 2])
    assert list(training_threads(plan, cores=8).values()) == [4, 4]
    assert list(training_threads(plan, cores=2).values()) == [1, 1]


def test_a_tiny_model_gets_no_threads_that_would_only_wait():
    assert list(training_threads(plan_of(), cores=4).values()) == [1]


def test_a_student_is_no_rival_of_its_teacher():
    rows = dict.fromkeys(OTHER_ROWS[1:])
    short = {"training": {"steps": 1}}
    project = tiny.project(rows=rows, translator=LARGE | short, language_model=LARGE)
    threads = training_threads(project.plan, cores=8)
    assert (
        threads[project.plan.keys[tiny.LM]] == 7
    )  # the short Transformer alone can train beside it


def test_other_jobs_take_one_thread_or_the_usual_share():
    project = tiny.project(rows=dict.fromkeys(OTHER_ROWS), translator=LARGE)
    threads = {
        job.spec.stage: project.threads(project.store[job].name, cores=8)
        for job in project.plan.needed_by(())
    }
    assert (threads["train_model"], threads["translate"], threads["clean"]) == (8, 2, 1)
