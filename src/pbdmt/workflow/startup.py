"""A script imports this first. Collecting garbage among imports takes a third of its start."""

import gc

gc.disable()  # until `job.running` has the plan
