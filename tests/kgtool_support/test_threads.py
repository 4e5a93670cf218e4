import os
import subprocess
import sys

import pytest

from kgtool_support.threads import BLAS_WAITS, OPENMP_WAITS, shorten_spinning


@pytest.mark.parametrize("package", ["cli", "exact_bridge", "grounding", "study"])
def test_spinning_is_shortened_before_any_numerical_library_loads(package):
    unset = {*OPENMP_WAITS, *BLAS_WAITS, "OMP_WAIT_POLICY"}
    code = f"import os, sys, {package}; assert 'GOMP_SPINCOUNT' in os.environ and 'numpy' not in sys.modules"
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.mark.parametrize(("own", "spins"), [({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "ACTIVE"}, None)])
def test_the_user_s_own_setting_stands(monkeypatch, own, spins):
    monkeypatch.setattr(os, "environ", own)
    shorten_spinning()
    assert os.environ.get("GOMP_SPINCOUNT") == spins
