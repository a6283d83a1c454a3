PREFIX : <urn:a:> INSERT DATA { GRAPH :g { :s :p [ :q 1 ] } } ; PREFIX : <urn:b:>
WITH :g DELETE { ?s :p ?o } INSERT { ?s rdf:type ?o } USING NAMED :h WHERE { ?s :p ?o } ;
DELETE WHERE { ?s ?p ?o } ; LOAD SILENT <urn:d> INTO GRAPH :g ; COPY DEFAULT TO :g ; MOVE :g TO :h ; DROP ALL ; CREATE GRAPH :g
