"""Files that hold one note: Word, RTF, PDF, web pages and WS/T 500 XML."""
