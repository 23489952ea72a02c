"""The tables behind the results in version-2/, which commit 6836ed3 stored.

Each is `bco_gym.run(data=..., horizon=8, episodes=2, **options)`. That of `long-numpy-2.2` was made
under NumPy 2.2, and the others under 2.4. The tables are written by arithmetic alone, so that they
are the same everywhere. `gap-compared` is `compare` of one learner and one attack on `gap`.
"""

MONTHS = ["Jan", "Feb", "Mar"]


def table(header, row, rows=12, separator=","):
    """`row(i)` gives the first cells. Two columns of numbers, x and y, follow."""
    lines = [[*header, "x", "y"]]
    lines += [[*row(i), (i * i * 37 % 1009) / 8, (i * 53 % 97) / 10] for i in range(rows)]
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


LONG = table(["a", "b"], lambda i: [i * 7919 % 10007 / 100, i * i % 613 / 7], rows=9357)
SOUND = {
    "mixed": (
        table(
            ["day", "member", "town", "size"],
            lambda i: [
                f"2020-01-0{i % 3 + 1}",
                ["Yes", "no", "yes", "NO"][i % 4],
                ["Oslo", "Rome.", "oslo", "Lima", "Rome"][i % 5],
                [4, -999, 7][i % 3],
            ],
        ),
        {"missing": [-999]},
    ),
    "classes": (
        "@relation r\n@attribute a integer\n@attribute y {2,10}\n@data\n1,2\n5,10\n?,2\n4,10\n",
        {},
    ),
    "another-separator": (
        "Results of the survey\nmy price,y\n54.42 €,5.2\n45.56 €,2.3\n89.38 €,0.1\n33.36 €,1.0\n",
        {},
    ),
    "long": (LONG, {}),
    "long-numpy-2.2": (LONG, {}),
}
MISREAD = {
    "gap": ("x;y\n1,5;2,5\n-200,0;3,1\n2,5;-200,0\n0,5;1,7\n3,5;4,4\n", {"missing": [-200]}),
    "dates": (table(["day"], lambda i: [f"{MONTHS[i % 3]} 2018"]), {}),
    "serial": (table(["date"], lambda i: [45292 + 3 * i]), {}),
    "genes": (table(["gene"], lambda i: [["AA", "Aa", "aa"][i % 3]]), {}),
    "sodium": (table(["metal"], lambda i: [["Na", "K", "Li"][i % 3]]), {}),
    "twins": (table(["t", "T"], lambda i: [i % 5, i % 3]), {"ignore": ["t"]}),
    "unit": (table(["length"], lambda i: [f"{i * 7 % 12}.5 mm"]), {}),
    "percent": (table(["rate"], lambda i: [["5%", "0.07", "9%"][i % 3]]), {}),
    "nominal": ("@relation r\n@attribute a real\n@attribute y {1,2,3}\n@data\n1,1\n3,2\n2,3\n", {}),
    "statistics": ("n,x,y\np,1,8\nq,5,2\nr,3,5\nMean,3,5\nSD,2,3\n", {}),
    "joined": ("c,y\n" + "p,yes\nq,no\np,no\nq,no\nc,y\np,yes\nq,yes\n", {"positive": "yes"}),
    "gaps": (table(["depth"], lambda i: [[4, -99, 7, -999][i % 4]]), {"missing": ["-999,-99"]}),
    "code": (table(["grade"], lambda i: ["aAbc"[i % 4]]), {"missing": ["a"]}),
    "totals": ("x;y\n1.250;700\n980;500\n300;1.100\n2.530;2.300\n", {"decimal": "comma"}),
}
