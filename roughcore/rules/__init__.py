"""Decision rules: inducing them, reading them, predicting with them and saving them."""

from roughcore.rules.induction import induce
from roughcore.rules.rule import Condition, Rule
from roughcore.rules.rule_set import RuleSet

__all__ = ["Condition", "Rule", "RuleSet", "induce"]
