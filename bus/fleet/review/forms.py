"""The form that sends a task back with comments."""

from typing import Any

from django import forms

from bus.fleet.review.services import LineComment


class CommentForm(forms.Form):
    path = forms.CharField(strip=False)
    line = forms.IntegerField(min_value=1)
    is_removed = forms.BooleanField(required=False)
    commit = forms.CharField()
    code = forms.CharField(required=False)
    text = forms.CharField(required=False)


class SendBackForm(forms.Form):
    note = forms.CharField(
        label="About the whole task",
        required=False,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    # The page's script keeps every comment here. Not being a hidden input, it is kept as a draft.
    comments = forms.JSONField(required=False, initial=[], widget=forms.Textarea({"hidden": True}))

    def clean_comments(self) -> list[LineComment]:
        given = self.cleaned_data["comments"] or []
        is_list = isinstance(given, list) and all(isinstance(one, dict) for one in given)
        each = [CommentForm(one) for one in given] if is_list else []
        if not (is_list and all(form.is_valid() for form in each)):
            raise forms.ValidationError("The comments cannot be read. Reload the page.")
        return [LineComment(**form.cleaned_data) for form in each if form.cleaned_data["text"]]

    def clean(self) -> dict[str, Any]:
        if not (self.errors or any(self.cleaned_data.values())):
            raise forms.ValidationError("Say what is wrong: comment on a line, or write a note.")
        return self.cleaned_data
