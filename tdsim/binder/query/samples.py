"""Binds SAMPLE. A stratified one numbers the WHEN that each row meets first."""

from tdsim import errors
from tdsim.binder.expressions import ExpressionBinder
from tdsim.expressions.build import call, literal
from tdsim.expressions.conditions import connect
from tdsim.expressions.nodes import Column, Expr
from tdsim.plan.logical import Block, Sampled
from tdsim.syntax import nodes as ast


def stratum_of(binder: ExpressionBinder, sample: ast.Sample) -> Expr:
    """From 0. A row that meets no WHEN gets the next number, whether or not there is an ELSE."""
    arms = [
        part
        for at, condition in enumerate(sample.conditions)
        for part in (connect("AND", binder.condition(condition)), literal(at))
    ]
    return call("CASE", [*arms, literal(len(sample.conditions))])


def sampled(sample: ast.Sample, block: Block, sample_id: Column, stratum: Column | None) -> Sampled:
    for sizes in sample.sizes:
        fractions = [size for size in sizes if not isinstance(size, int)]
        too_much = sum(fractions) > 1 and not sample.with_replacement
        rule = None
        if 0 < len(fractions) < len(sizes):
            rule = "The samples must all be numbers of rows, or all fractions."
        elif too_much or not all(0 < fraction < 1 for fraction in fractions):
            rule = "Fractions lie between 0 and 1, and add up to 1 at most."
        if rule:
            raise errors.BAD_SAMPLE(span=sample.span, hint=rule)
    return Sampled(block, sample.sizes, sample.with_replacement, sample_id, stratum)
