INSERT DATA { _:a :p [] GRAPH :g { :s :p 1 } }; DELETE WHERE { ?s ?p ?o GRAPH ?g { ?s ?p 1 } };
WITH :g DELETE { ?s :p ?o } INSERT { ?s :q [] } USING NAMED :h WHERE { ?s :p ?o };
LOAD SILENT :d INTO GRAPH :g; COPY DEFAULT TO :g; DROP ALL
