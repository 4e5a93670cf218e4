"""Keeping the idle threads of numerical libraries from using up cores that another process needs.

By default they wait for work by spinning for milliseconds. When two processes share the cores, each then spins while
the thread that it waits for has no core. The pools of OpenCV and FFmpeg soon sleep, and no Numba kernel is parallel.
"""

import os

OPENMP_WAITS = {
    "GOMP_SPINCOUNT": "1000",  # GNU's runtime, as in torch on Linux. It allows this much when it sees too few cores.
    "KMP_BLOCKTIME": "1",  # Intel's and LLVM's, on Windows and macOS. In milliseconds; the default is 200.
}
BLAS_WAITS = {"OPENBLAS_THREAD_TIMEOUT": "18"}  # As in NumPy and SciPy: 2 to this power of clock cycles, or 0.1 ms.


def shorten_spinning() -> None:
    """Make idle threads sleep soon, unless the user has said how they should wait.

    A library reads its setting as it is loaded, so this has no effect on one that is imported already.
    """
    waits = BLAS_WAITS if "OMP_WAIT_POLICY" in os.environ else BLAS_WAITS | OPENMP_WAITS
    for name, value in waits.items():
        os.environ.setdefault(name, value)
