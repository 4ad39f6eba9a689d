import numpy as np
import pytest
import scipy.sparse as sp


@pytest.fixture(scope="session")
def counts():
    """Planted topics, with some empty documents and some unused words."""
    rng = np.random.default_rng(0)
    rates = rng.dirichlet([0.15] * 5, 1500) @ rng.dirichlet([0.05] * 300, 5)
    rates[::97], rates[:, ::41] = 0, 0
    return sp.csr_array(rng.poisson(rng.uniform(10, 80, (1500, 1)) * rates))
