// Deletes edges by their ids.
UNWIND $ids AS id
MATCH ()-[edge]->() WHERE elementId(edge) = id
DELETE edge
