import pytest

from guardrail.notices import read_notice

RESTRICTED = [
    "Copyright 2021 Harbour Light Books",
    "©2021 harbourlight.example",
    "(c) 2021 Harbour Light Books",
    "Text copyright © Mara Voss, 2018",
    "Copyright by Mara Voss",
    "Copyright: Harbour Light Books",
    "&copy; 2020 Harbour Light",
    "© dpa",
    "Crown copyright 2019",
    "ALL RIGHTS RESERVED",
    "_All rights reserved_",
    "# All\n# rights reserved.",
    "All rights, including those for text and data mining, are reserved.",
    "No part of this book may be used or reproduced in any manner without written permission.",
    "NO PORTION OF THIS SCRIPT MAY BE PERFORMED, PUBLISHED, REPRODUCED OR SOLD BY ANY MEANS.",
    "This material may not be published, broadcast, rewritten or redistributed.",
    "The material on this site may not be reproduced, distributed or cached, except with our written permission.",
    "This report may not be reproduced.",
    "Unauthorized copying of this file, via any medium, is strictly prohibited.",
    "Reproduction in whole or in part without permission is prohibited.",
    "Republication or redistribution of our content is expressly prohibited without prior written consent.",
    "Reprinted by permission of Harbour Light Books.",
    "Lyrics used by permission\nof nobody in particular",
    "This article is protected by copyright.",
    "This copy is for your personal, non-commercial use only.",
    "Do not copy or distribute.",
    "The moral right of the author has been asserted.",
    "You may not reproduce, sell or exploit any part of the service without our consent.",
    "Written permission must be obtained from the publisher before any part of this work is reproduced.",
    "This software is the confidential and proprietary information of Initech, Inc.",
    "This file is the property of Initech and may not be disclosed or used without its consent.",
    "CONFIDENTIAL",
    "Page 3 | Strictly Confidential | March",
    "For internal use only",
    "This e-mail and any attachments are confidential and meant for the addressee alone.",
    "SPDX-License-Identifier: LicenseRef-Initech-Proprietary",
    "SPDX-License-Identifier: MIT AND BUSL-1.1",
    "License: Proprietary",
    "Alle Rechte vorbehalten.",
    "Alle Rechte, auch die der Übersetzung, vorbehalten.",
    "Nachdruck, auch auszugsweise, nur mit Genehmigung des Verlags.",
    "Das Werk ist urheberrechtlich geschützt.",
    "Tous droits réservés.",
    "Tous droits de traduction et d'adaptation réservés pour tous pays.",
    "Toute reproduction, même partielle, est interdite sans autorisation.",
    "Todos los derechos reservados.",
    "Queda prohibida la reproducción total o parcial de esta obra.",
    "版权所有 侵权必究",
    "未经书面授权，不得转载。",
    "本文著作权归作者所有。",
    "本書の無断複写は著作権法上での例外を除き禁じられています。",
    "記事・写真の無断転載を禁じます。",
]

LICENSED = [
    ("SPDX-License-Identifier: GPL-2.0-or-later", "open", "GPL-2.0-or-later"),
    ("/* SPDX-License-Identifier: (MIT OR BUSL-1.1) */", "open", "(MIT OR BUSL-1.1)"),
    ("SPDX-License-Identifier: CC0-1.0", "public_domain", "CC0-1.0"),
    ("SPDX-License-Identifier: Acme-EULA", "restricted", "Acme-EULA"),
    ("SPDX-License-Identifier: MIT WITH Commons-Clause", "restricted", "MIT WITH Commons-Clause"),
    ("creativecommons.org/licenses/by-\nnc/4.0/", "restricted", "CC-BY-NC-4.0"),
    ("Released under the MIT licence.", "open", "MIT"),
    ("Licensed under MIT.", "open", "MIT"),
    ("License: MIT", "open", "MIT"),
    ('  "license": "ISC",', "open", "ISC"),
    ("@license Apache-2.0", "open", "Apache-2.0"),
    ("## License\n\nMIT", "open", "MIT"),
    ('Licensed under the Apache License, Version 2.0 (the "License");', "open", "Apache-2.0"),
    ("Use of this source code is governed by a BSD-style license.", "open", "BSD"),
    ("Distributed under the 3-clause BSD license.", "open", "BSD-3-Clause"),
    ("This Source Code Form is subject to the terms of the Mozilla Public\n * License, v. 2.0.", "open", "MPL-2.0"),
    ("Licensed under GPLv3+", "open", "GPL-3.0-or-later"),
    ("Licensed under the GNU Affero General Public License v3.0", "open", "AGPL-3.0-only"),
    (
        "# This library is free software; you can redistribute it and/or modify it under the terms of the GNU Lesser\n"
        "# General Public License as published by the Free Software Foundation; either version 2.1 of the License, or\n"
        "# (at your option) any later version.",
        "open",
        "LGPL-2.1-or-later",
    ),
    ("This work is licensed under a Creative Commons Attribution 4.0 International License.", "open", "CC-BY-4.0"),
    ("Text is available under the Creative Commons Attribution-ShareAlike License 3.0", "open", "CC-BY-SA-3.0"),
    ("CC BY-SA 4.0", "open", "CC-BY-SA-4.0"),
    ("Drawn by Mara Voss CC BY 2.0 via an archive", "open", "CC-BY-2.0"),
    ("https://creativecommons.org/licenses/by/4.0/", "open", "CC-BY-4.0"),
    (
        "an open access article under the CC BY license (http://creativecommons.org/licenses/by/4.0/)",
        "open",
        "CC-BY-4.0",
    ),
    ("http://creativecommons.org/licenses/by-nc-nd/3.0/de/", "restricted", "CC-BY-NC-ND-3.0"),
    ("Shared under CC-BY-ND 4.0", "restricted", "CC-BY-ND-4.0"),
    (
        "Licensed under a Creative Commons Attribution, Non-Commercial and Share Alike licence",
        "restricted",
        "CC-BY-NC-SA",
    ),
    (
        "Dieser Text steht unter der Lizenz Creative Commons Namensnennung - Nicht kommerziell 4.0",
        "restricted",
        "CC-BY-NC-4.0",
    ),
    (
        "Ce texte est mis à disposition selon les termes de la Licence Creative Commons Attribution 4.0",
        "open",
        "CC-BY-4.0",
    ),
    ("Esta obra está bajo una Licencia Creative Commons Atribución-SinDerivadas 4.0", "restricted", "CC-BY-ND-4.0"),
    ("本作品采用知识共享署名-非商业性使用 4.0 国际许可协议进行许可。", "restricted", "CC-BY-NC-4.0"),
    (
        "この作品はクリエイティブ・コモンズ 表示 - 継承 4.0 国際 ライセンスの下に提供されています。",
        "open",
        "CC-BY-SA-4.0",
    ),
    ("Made available under CC0 1.0 Universal.", "public_domain", "CC0-1.0"),
    ("This is free and unencumbered software released into the public domain.", "public_domain", "Unlicense"),
]

PUBLIC_DOMAIN = [
    "This work is in the public domain.",
    "Public domain.",
    "This file has been put in the public domain.",
    "Written by Mara Voss and placed in the public domain.",
    "I hereby release this code into the public domain.",
    "The author disclaims copyright to this source code.",
    "This article is a U.S. Government work and is in the public domain in the USA.",
    "This is a work of the U.S. Government and is not subject to copyright protection in the United States.",
    "All material in this report is in the public domain and may be reproduced without permission.",
    "Dieses Werk ist gemeinfrei.",
    "Cette œuvre est dans le domaine public.",
    "Esta obra es de dominio público.",
    "本作品在全世界都属于公有领域。",
    "この作品はパブリックドメインです。",
]

LOOK_ALIKES = [
    "",
    "The charity is a 501(c)(3) body. See section 12(c) 2019 Annual Return.",
    "Choose (a) tea, (b) coffee or (c) 2019 Bordeaux.",
    "(c) The tenant shall keep the garden.",
    "Copyright law changed with the Copyright Act 1976.",
    "The Copyright, Designs and Patents Act 1988 applies.",
    "Copyright Basics",
    "She sold the copyright in 1921 to a printer.",
    "Copyright in 1790 lasted fourteen years.",
    "The © symbol is no longer required.",
    "Type Alt+0169 to get © on Windows.",
    'The phrase "all rights reserved" has no legal force.',
    '"All rights reserved" means little today.',
    "Copyright [yyyy] [name of copyright owner]",
    "Works enter the public domain seventy years after the author dies.",
    "This film will be in the public domain by 2040.",
    "This book is not in the public domain.",
    "Creative Commons is a charity, and the GPL is older than the MIT license.",
    "Many journals prefer CC BY to the other licences.",
    "She studied at MIT and flew an Apache 2 times.",
    "He spoke in a low, confidential tone, and kept his rights reserved for later.",
    "They had a private and confidential talk.",
    "The effect could not be reproduced in any other laboratory.",
    "Das Urheberrecht ist ein schwieriges Gebiet.",
    "Le droit d'auteur protège les œuvres.",
    "版权所有者可以提起诉讼。",
    "著作権について学びましょう。",
    "A cafÃ© Royal opened.",
]


@pytest.mark.parametrize("text", RESTRICTED)
def test_restrictive_wording(text):
    assert read_notice(text).status == "restricted"


@pytest.mark.parametrize(("text", "status", "licence"), LICENSED)
def test_licence(text, status, licence):
    notice = read_notice(text)
    assert (notice.status, notice.licence) == (status, licence)


@pytest.mark.parametrize("text", PUBLIC_DOMAIN)
def test_public_domain(text):
    assert read_notice(text).status == "public_domain"


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_look_alike(text):
    assert read_notice(text).status == "none"


@pytest.mark.parametrize(
    ("text", "holder", "year"),
    [
        ("© 2024 Acme Inc. All rights reserved.", "Acme Inc.", 2024),
        ("© 2024 Acme, Inc. The widget has three modes.", "Acme, Inc.", 2024),
        ("© 2024 Acme. Globex makes the cables.", "Acme", 2024),
        ("© 2024 Acme All Rights Reserved", "Acme", 2024),
        ("© 2024 Acme | Privacy | Globex", "Acme", 2024),
        ("© 2024 Acme sells widgets to Globex", "Acme", 2024),
        ("© 2024 3M Company", "3M Company", 2024),
        ("Copyright (C) 1998-2004, 2011 Jane Q. Doe <jane@example.org>", "Jane Q. Doe", 2011),
        ("Copyright 2016-present The Widget Authors", "The Widget Authors", 2016),
        ("Copyright © by Ursula van der Berg 1999", "Ursula van der Berg", 1999),
        ("COPYRIGHT, 1911,\nBY HARBOUR & SONS\n\nChapter one", "HARBOUR & SONS", 1911),
        ("© The Author(s) 2020. Published by Globex.", "The Author(s)", 2020),
        ("© 2020 Voss et al. This is her second paper.", "Voss et al.", 2020),
        ("© 2022 Nordlicht GmbH & Co. KG. Alle Rechte vorbehalten.", "Nordlicht GmbH & Co. KG", 2022),
        ("© 2022 Acme and/or its affiliates. All rights reserved.", "Acme and/or its affiliates", 2022),
        ("Acme Ltd © 2023", "Acme Ltd", 2023),
        ("All rights reserved. © 2023 Acme", "Acme", 2023),
        ("Acme Corp. All rights reserved.", "Acme Corp.", None),
        ("It was over, said John. All rights reserved.", None, None),
        ("Acme Confidential", "Acme", None),
        ("ACME CORP CONFIDENTIAL AND PROPRIETARY", "ACME CORP", None),
        ("No part of this manual may be copied without the consent of Acme Ltd.", "Acme Ltd.", None),
        ("Copyright © 2020 北京星河科技有限公司 版权所有", "北京星河科技有限公司", 2020),
        ("© 2021 株式会社みなと出版", "株式会社みなと出版", 2021),
        ("copyright 2022 tern media", "tern media", 2022),
        ("© 2020 MCI Inc.", "MCI Inc.", 2020),
        ("© The Author(s), under exclusive licence to Tern 2022", "The Author(s)", 2022),
        ("This script is the property of Lantern Pictures.", "Lantern Pictures", None),
        ("© Éditions du Phare, 2017. Tous droits réservés.", "Éditions du Phare", 2017),
        ("© 2018, Editorial Faro, S.A. Todos los derechos reservados.", "Editorial Faro, S.A.", 2018),
        ("本文版权属于星河日报。", "星河日报", None),
        ("記事の著作権はみなと新聞社にあります。", "みなと新聞社", None),
        ("İİİ © 2020 Acme", "Acme", 2020),
    ],
)
def test_holder_and_year(text, holder, year):
    notice = read_notice(text)
    assert (notice.status, notice.holder, notice.year) == ("restricted", holder, year)
