"""ConceptNet's relations, and the groups of them that kgtool reasons with."""

from typing import Literal

NEGATIVE = (
    "Antonym", "DistinctFrom", "NotCapableOf", "NotDesires", "NotHasA", "NotHasProperty", "NotIsA",
    "NotReceivesAction", "NotUsedFor",
)  # fmt: skip
"""The relations that deny or contrast. No path that supports an action follows one."""

RELATIONS = (
    "AtLocation", "CapableOf", "Causes", "CausesDesire", "CreatedBy", "DefinedAs", "DerivedFrom", "Desires", "Entails",
    "EtymologicallyDerivedFrom", "EtymologicallyRelatedTo", "FormOf", "HasA", "HasContext", "HasFirstSubevent",
    "HasLastSubevent", "HasPrerequisite", "HasProperty", "HasSubevent", "InstanceOf", "IsA", "LocatedNear", "MadeOf",
    "MannerOf", "MotivatedByGoal", "ObstructedBy", "PartOf", "ReceivesAction", "RelatedTo", "SimilarTo", "SymbolOf",
    "Synonym", "UsedFor", "dbpedia/capital", "dbpedia/field", "dbpedia/genre", "dbpedia/genus", "dbpedia/influencedBy",
    "dbpedia/knownFor", "dbpedia/language", "dbpedia/leader", "dbpedia/occupation", "dbpedia/product", *NEGATIVE,
)  # fmt: skip
"""Every relation that the graph may hold. A stored index numbers them in this order."""

POSITIVE = tuple(relation for relation in RELATIONS if relation not in NEGATIVE)

SYMMETRIC = ("Antonym", "DistinctFrom", "EtymologicallyRelatedTo", "LocatedNear", "RelatedTo", "SimilarTo", "Synonym")
"""The relations that mean the same in both directions."""

COMPOSITIONAL = ("HasProperty", "IsA", "UsedFor")
"""ALGO section 3.2: a path counts towards eq. 2 only if it holds one of these."""

EGO = (*COMPOSITIONAL, "Synonym")
"""ALGO section 3.1: the edges of an object's ego graph."""

Source = Literal["conceptnet", "household", "user"]
SOURCES: tuple[Source, ...] = ("conceptnet", "household", "user")
"""Who may state an edge. A stored index numbers them in this order."""
