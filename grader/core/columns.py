"""The folded headings that mean something in the instructor's sheets. No question may have such a name."""

ID_HEADINGS = (
    "student_id",
    "clave_unica",
    "clave",
    "cu",
    "matricula",
    "id_number",
    "numero_de_id",
    "id_de_estudiante",
    "orgdefinedid",
    "org_defined_id",
    "id",
)
NAME_HEADINGS = ("name", "nombre", "submission")
EXTRAS = {
    "days_late": ("late_days", "late", "dias_de_retraso", "dias_tarde", "dias_retraso", "retraso"),
    "adjustment": ("ajuste",),
    "comment": ("comments", "comentario", "comentarios"),
    "exam": ("exam_mark", "examen"),
    "deadline": ("fecha_limite", "prorroga"),
}
