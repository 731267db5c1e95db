PREFIX : <http://example.org/>
CREATE GRAPH :empty
