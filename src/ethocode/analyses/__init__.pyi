from .behaviour import spontaneous as spontaneous
from .known_truth import demo as demo
from .rates import rate as rate
from .stimulus_information import information as information
from .training import learn as learn
