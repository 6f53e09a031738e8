"""Figures of the measures. Each takes the event table and the options of its namesake in `measures`.

Each condition and each session gets a panel. With `by`, only the columns that it names do.
"""

from gym_vigor.plots.responding import breakpoints as breakpoints
from gym_vigor.plots.responding import cumulative_record as cumulative_record
from gym_vigor.plots.responding import inter_response_times as inter_response_times
from gym_vigor.plots.responding import rates as rates
from gym_vigor.plots.responding import time_since_reward as time_since_reward
from gym_vigor.plots.self_administration import around as around
from gym_vigor.plots.self_administration import demand as demand
from gym_vigor.plots.self_administration import drug_level as drug_level
from gym_vigor.plots.self_administration import infusions_by_day as infusions_by_day
from gym_vigor.plots.self_administration import inter_infusion_intervals as inter_infusion_intervals
