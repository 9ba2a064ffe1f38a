"""Each file format has a module. `inputs` recognises and reads them, and `outputs` writes them."""
