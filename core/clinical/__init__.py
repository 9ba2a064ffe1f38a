"""What entities mean for a patient: assertions, standard names, measurements and findings."""
