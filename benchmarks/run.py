"""Every timing in the manual: `python benchmarks/run.py [peers] [features] [parallel]`.

Run it on a quiet machine. See `harness.py` for how to point it at the peers.
"""

import subprocess
import sys
from pathlib import Path

PARTS = {
    "peers": ["analysis.py", "calibration.py", "detection.py"],
    "features": ["features.py"],
    "parallel": ["parallel.py"],
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        for script in PARTS[part]:
            subprocess.run([sys.executable, Path(__file__).with_name(script)], check=True)
