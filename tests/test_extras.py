import json

import pytest

from plsakit.errors import InputError
from plsakit.extras import need


def test_returns_the_module():
    assert need("plot", "json") is json


@pytest.mark.parametrize("caught", [InputError, ImportError])
def test_a_missing_module_names_the_command_that_installs_it(caught):
    with pytest.raises(caught, match=r'needs no_such_package, .* pip install "\.\[plot\]"$'):
        need("plot", "no_such_package.figure")
