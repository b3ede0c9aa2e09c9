"""A script imports this first, so that no garbage is collected among its imports."""

import gc

gc.disable()  # `job.running` enables it again, once it has the plan
