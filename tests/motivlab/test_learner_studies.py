from motivlab.studies.base import StudySettings
from motivlab.studies.new import breakpoints
from motivlab.studies.vigor import learners

QUICK = StudySettings(quick=True, workers=1)


def test_the_learners_curves_rise_towards_the_best_rate_and_never_pass_it():
    table = learners.study(QUICK).table
    assert table["share_max"].max() < 1.001
    shares = table.groupby(["agent", "schedule"])["share_median"]
    assert (shares.last() > shares.first()).all()
    assert (shares.last()["r-learning"] > 0.95).all()


def test_breakpoints_are_those_of_trained_subjects_that_gave_up_and_follow_the_food():
    table = breakpoints.study(QUICK).table.query("rule == '15 minutes without a pellet'")
    assert (table["gave_up"] > 0.8).all()
    assert (table["trained_rate"] > 5).all()  # eating alone allows 10 pellets a minute at most
    by_food = table.query("varied == 'food_utility'").set_index("value")
    assert by_food.loc[200, "breakpoint_low"] > by_food.loc[25, "breakpoint_high"]
