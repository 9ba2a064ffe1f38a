"""One module a file format. `inputs` recognises and reads them all; `outputs` writes."""
