"""The list of commands."""

import typer

from motivlab.cli import experiments, fit, listing, read, reproduce, scorecard, watch

app = typer.Typer(
    help="Models of addiction and response vigor: environments, agents, experiments and fitting.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("list")(listing.list_names)
app.command()(experiments.run)
app.command()(experiments.compare)
app.command()(experiments.sweep)
app.command()(watch.watch)
app.command()(reproduce.reproduce)
app.command()(scorecard.scorecard)
app.command()(read.read)
app.command()(fit.fit)
app.command()(fit.recover)
