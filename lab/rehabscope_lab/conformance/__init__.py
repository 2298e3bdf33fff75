"""The conformance kit: what `rehabscope plugin check` runs, for use in a plugin's own tests too.

    def test_conformance():
        assert check("acme").faults == []

It tries plugins on simulated people, so it shows that their code keeps the contract, and never that a model is right.
"""

from rehabscope_lab.conformance.outcome import Outcome, Remark
from rehabscope_lab.conformance.supervision import check

__all__ = ["Outcome", "Remark", "check"]
