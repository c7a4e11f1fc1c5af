"""Photos in, answers out: descriptors, recipes and learning rules."""

import os

# Both libraries report to their vendors by default, and read these when they are imported. Only
# this package imports them, so no process can get there first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
