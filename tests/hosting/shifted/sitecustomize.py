"""On PYTHONPATH, this moves a process's wall clock by the seconds in a file that the test can change."""

import mmap
import os
import struct
import time

with open(os.environ["TRDRBOT_TEST_CLOCK"], "rb") as _file:  # noqa: PTH123
    _shift = mmap.mmap(_file.fileno(), 8, access=mmap.ACCESS_READ)
_real = time.time
time.time = lambda: _real() + struct.unpack("d", _shift)[0]
