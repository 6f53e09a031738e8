"""`motivlab list`."""

from typing import Annotated

from typer import Argument


def list_names(
    name: Annotated[str | None, Argument(help="An env or agent whose parameters to show.")] = None,
) -> None:
    """List the envs, agents and studies, or the parameters of one."""
    from agents import registry
    from motivcore import checks
    from motivlab import studies
    from motivlab.experiments.engine import envs

    if name is None:
        _section("Envs", dict.fromkeys(envs.own_ids(), ""))
        _section("Agents", {each: entry.description for each, entry in registry.ZOO.items()})
        found = studies.collections().items()
        _section("Studies", {each: ", ".join(collection.studies) for each, collection in found})
        return
    if checks.one_of("env or agent", name, [*envs.own_ids(), *registry.ZOO]) in registry.ZOO:
        parameters = list(checks.parameters(registry.resolve(name)).values())[1:]
    else:
        parameters = list(checks.parameters(envs.creator(envs.resolve(name))).values())
    _section(
        name, {each.name: "" if each.default is each.empty else repr(each.default) for each in parameters}
    )


def _section(title: str, rows: dict[str, str]) -> None:
    width = max(map(len, rows), default=0)
    print(f"{title}:", *(f"  {name:{width}}  {text}".rstrip() for name, text in rows.items()), sep="\n")
