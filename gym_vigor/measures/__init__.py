"""What behaviour analysts measure, from the event table of simulated or real animals.

Each function returns a tidy table, in which sessions and levers stay apart. Any column beyond subject, time
and event is taken to name a condition and is kept apart too, unless `by` names the columns that do.
"""

from gym_vigor.measures.progressive import breakpoints as breakpoints
from gym_vigor.measures.responding import cumulative_record as cumulative_record
from gym_vigor.measures.responding import inter_response_times as inter_response_times
from gym_vigor.measures.responding import rates as rates
from gym_vigor.measures.responding import time_since_reward as time_since_reward
