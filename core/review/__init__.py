"""A team's round: tasks, adjudication, doubtful labels and the finished corpus."""
