"""What behaviour analysts measure, from the event table of simulated or real animals.

Each function returns a tidy table, in which sessions and levers stay apart. Any column beyond subject, time
and event is taken to name a condition and is kept apart too, unless `by` names the columns that do.
"""

from gym_vigor.measures.demand_curves import demand as demand
from gym_vigor.measures.infusions import drug_level as drug_level
from gym_vigor.measures.infusions import infusions_by_day as infusions_by_day
from gym_vigor.measures.infusions import inter_infusion_intervals as inter_infusion_intervals
from gym_vigor.measures.peri_event import around as around
from gym_vigor.measures.progressive import breakpoints as breakpoints
from gym_vigor.measures.responding import cumulative_record as cumulative_record
from gym_vigor.measures.responding import inter_response_times as inter_response_times
from gym_vigor.measures.responding import rates as rates
from gym_vigor.measures.responding import time_since_reward as time_since_reward
