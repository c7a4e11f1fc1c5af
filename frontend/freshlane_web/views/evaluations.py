"""The list of evaluations, and one evaluation's progress or report."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.safestring import mark_safe

from freshlane_hub.evaluations.visibility import evaluations_for
from freshlane_vision.evaluation.plan import MAX_STORES
from freshlane_vision.evaluation.report import Report
from freshlane_vision.recipes import RECIPES
from freshlane_vision.reporting.pages import as_fragment
from freshlane_web.requests import SignedInRequest, paginate


def evaluation_list(request: SignedInRequest) -> HttpResponse:
    """List the evaluations that the user may see, with a form to start one."""
    page = paginate(request, evaluations_for(request.user), 20)
    return render(
        request,
        "freshlane/evaluations.html",
        {"page": page, "recipes": list(RECIPES), "max_stores": MAX_STORES},
    )


def evaluation_page(request: SignedInRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(evaluations_for(request.user), pk=pk)
    # The report's own template escapes every name in it.
    report = evaluation.report and mark_safe(as_fragment(Report.model_validate(evaluation.report)))
    return render(
        request, "freshlane/evaluation.html", {"evaluation": evaluation, "report": report}
    )
