"""Compares the patient with themselves, left against right. It needs no reference cohort."""
