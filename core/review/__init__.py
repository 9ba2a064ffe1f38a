"""Team annotation: handing out tasks, adjudication, and finding doubtful labels."""
