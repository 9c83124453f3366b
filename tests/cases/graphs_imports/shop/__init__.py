from .actions import *
from .names import Step as Step
from .state import Order as Order
