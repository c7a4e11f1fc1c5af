"""The list of evaluations, and one evaluation's progress or report."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.safestring import mark_safe

from freshlane_hub.evaluations.visibility import evaluations_for
from freshlane_vision.evaluation.plan import MAX_STORES
from freshlane_vision.evaluation.report import Report
from freshlane_vision.recipes import RECIPES
from freshlane_vision.reporting.pages import as_fragment, as_page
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
    """Show an evaluation's progress, or its report. With `download`, send the report as a file."""
    evaluation = get_object_or_404(evaluations_for(request.user), pk=pk)
    context: dict[str, object] = {"evaluation": evaluation}
    if evaluation.report:
        names = dict(evaluation.stores.values_list("code", "name"))
        report = Report.model_validate(evaluation.report).with_store_names(names)
        if "download" in request.GET:
            return HttpResponse(as_page(report))
        # The report's own template escapes every name in it.
        context["report"] = mark_safe(as_fragment(report))
    return render(request, "freshlane/evaluation.html", context)
