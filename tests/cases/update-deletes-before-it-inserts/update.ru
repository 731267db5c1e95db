PREFIX : <http://example.org/>
DELETE { ?s :next ?o } INSERT { ?o :next ?s } WHERE { ?s :next ?o }
