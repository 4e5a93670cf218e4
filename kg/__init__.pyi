import kgtool_support.errors

from .drawing import write_graph as write_graph
from .edges import Edge as Edge
from .edges import GraphPath as GraphPath
from .graph import KnowledgeGraph as KnowledgeGraph
from .knowledge import Knowledge as Knowledge
from .queries.affinity import PAPER_KNOWLEDGE as PAPER_KNOWLEDGE
from .queries.affinity import Affinity as Affinity
from .queries.affinity import KnowledgeSettings as KnowledgeSettings
from .queries.decayed_paths import DecayedPaths as DecayedPaths
from .queries.rankings import Affordance as Affordance

KgtoolError = kgtool_support.errors.KgtoolError
