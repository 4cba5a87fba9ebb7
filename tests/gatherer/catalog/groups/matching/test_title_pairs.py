"""Two shops with one offer each, at one price: are they joined?"""

import pytest

from gatherer.catalog.groups.matching.items import GroupItem
from gatherer.catalog.groups.matching.matcher import match_all

SAME = """
Orbex turntable TX-350H with belt drive | Orbex TX350H Stereo Turntable
Kelda KGN39VL35 fridge freezer | kelda kgn 39 vl 35 frost free
Kelda KDC 4F27 X dishwasher | Kelda Geschirrspüler kdc4f27xuk
Kelda WML 540 G washing machine | kelda wml540g 5kg washer
Orbex OX65RV6300 smart TV | Orbex 65 inch RV6300 television
Orbex OX65RV6300UXAB 4K LED TV with remote | ox65rv6300
Orbex OD55ZF4071 55" smart LED TV, swivel stand | Orbex OD-55ZF4071 139 cm
Corvo Core i7-8700K 3.7GHz processor | corvo bx80684i78700k core i7 8700k 4.7 ghz cpu
Corvo Xenon E5-2620 v4 | corvo xenon e5 2620v4 2.1ghz 20mb socket 2011
Corvo Rizon 3 2200G with cooler | corvo rizon 3 2200g 3.5ghz quad core am4 processor
Snapix RX100 III camera | Snapix RX100 Mark 3 compact camera
Snapix RX100 III camera | Snapix RX100 mk3
Snapix A7 III mirrorless camera body | snapix a7iii body
Snapixfilm X-T2 mirrorless camera body | Snapix X-T2 body only
Corvo Pentor G4560 processor | corvo pentor g4560 s 1151 dual core 14nm
Kelda KZA36P freezer | kelda kza36p.1 60cm freezer
Kelda GT6122 chest freezer, 572 litres | Kelda GT6122 freezer 605 l gross
Kelda GSN33VW3P Gefrierschrank | Kelda Stand Gefrierschrank NoFrost GSN33VW3P
Kelda HMT75M421 microwave | Mikrowellengerät HMT 75M421
Arden Motionfx CS3 | Arden Motionfx CS3 video effects for professional editors
Snapix ZX-900 camera, black | Snapix ZX900B digital camera with case
Snapix EOS 80D with 18-55mm lens | snapix eos 80d dslr camera 18 55 mm
Leather case for Snapix ZX-900 | Snapix ZX-900 leather case
Fjellby insulated bottle 750 ml | Fjellby Insulated Bottle, 0.75 l
Voltix alkaline batteries, pack of 12 | Voltix alkaline battery 12-pack
Fjellby Ridge men's rain jacket | Fjellby Ridge Rain Jacket for Men
Fjellby Ridge Herrenjacke schwarz | Fjellby Ridge Jacke Herren, Schwarz
Strider Pegas 40 | Strider Pegas 40 running shoes
Pearphone 15 Pro 256GB blue | Pearphone 15 Pro (256 GB) - Blue, SIM free
Tallgrove Aria oak dining chair | Dining chair Aria in oak by Tallgrove
Paintwell Elements 5.0 | Arden Paintwell Elements 5 for Windows
Mabel Teaches Typing 17 | Encora Software 58204 - Mabel Teaches Typing 17 (Win 98 Me 2000 XP)
Ledgerly Professional 2007 version upgrade | ledgerly(r) pro 2007 upg win32 english cd
Recordmaker Server 9 | Recordmaker RM410XZ/A recordmaker svr 9
Resume Builder Deluxe 12 | ResumeBuilder deluxe edition v12.0
Clipworld 400 000 image library | Clipworld 400,000 Image Library (DVD-ROM)
Чайник Fjellby Nord 1,7 л белый | Fjellby Nord чайник электрический белый 1.7л
피엘비 보온 물병 750ml 블랙 | [정품] 피엘비 보온물병 블랙 750ml
"""

DIFFERENT = """
Orbex television ODL-40V7300 | Orbex television ODL-46V7300
Kelda GGD47100ZM dishwasher | Kelda GGD47100ZW dishwasher
Kelda WML 540 G washing machine | Kelda WML 540 P washing machine
Kelda eX500 KN417D20MG dishwasher | Kelda eX500 KR41T062GB dishwasher
Orbex OX55RV6300 smart TV | Orbex 65 inch RV6300 smart TV
Corvo Core i7-8700 processor | Corvo Core i7-8700K processor
Corvo Rizon 5 2600 | Corvo Rizon 5 2600X
Corvo Xenon E5-2620 v3 | Corvo Xenon E5-2620 v4
Corvo Core i7-8700K boxed | Corvo Core i7-8700K tray
Vidia RTX 4070 graphics card | Vidia RTX 4070 Ti graphics card
Snapix RX100 camera | Snapix RX100 III camera
Snapix EOS 80D body | Snapix EOS 80D with 18-55mm lens
Orbex WH-1000XM5 headphones, black | Orbex WH-1000XM5 headphones, silver
Pearphone SM-G991B 8GB 128GB | Pearphone SM-G991B 8GB 256GB
Pearphone 15 | Pearphone 15 Pro
Pearphone S6 | Pearphone S6 Edge
Lenox Ideabook 330 laptop Core i5-8250U 8GB | Lenox Thinkbook E480 laptop Core i5-8250U 8GB
Kanto Pavo 15 i5-8250U | Lenox Ideabook i5-8250U
Nokko 1650 mobile phone | Motoro XT1650 mobile phone
Pearphone S24 | Pearphone S24+
Pearphone 15 Pro | Pearphone 15 Pro Max
Pearphone 7 128GB | Pearphone 7a 128GB
Fjellby Ridge men's rain jacket | Fjellby Ridge women's rain jacket
Strider Pegas 40 DV3853 Men's Road Running Shoes | Women's Strider Pegas 40 DV3853 trainers
Fjellby Ridge Herrenjacke | Fjellby Ridge Damenjacke
Veste Fjellby Ridge homme | Veste Fjellby Ridge femme
Куртка мужская Fjellby Ridge | Куртка женская Fjellby Ridge
Fjellby 男士防水夹克 | Fjellby 女士防水夹克
피엘비 릿지 남성 방수 자켓 | 피엘비 릿지 여성 방수 자켓
Fjellby Ridge rain jacket | Fjellby Ridge kids rain jacket
Snapix ZX-900 camera | Leather case for Snapix ZX-900 camera
Snapix ZX-900 camera | Snapix ZX-900 camera battery
Snapix ZX-900 camera | Gimbal compatible with Snapix ZX-900
Snapix ZX-900 camera | Snapix ZX-900 gimbal
Snapix ZX-900 camera | Snapix ZX-900 camera gimbal
Snapix ZX-900 battery | Snapix ZX-900 charger
Snapix ZX-900 camera | Spare battery - ZX-900
Orbex WH-1000XM5 headphones | Orbex WH-1000XM5 replacement ear pads
Kelda Cyclone V11 Staubsauger | Kelda Cyclone V11 Ersatzfilter
Pearphone 15 128GB | Coque Pearphone 15
Pearphone 15 | Pearphone 15 ケース
Fjellby Nord kettle | Fjellby Nord kettle element
Fjellby Nord blender | Fjellby Nord blender jug
Tallgrove Aria dining table | Tallgrove Aria dining table leg set
Lumo Aria table lamp | Lumo Aria table lampshade
Tallgrove oak dining chair | Tallgrove oak dining table
Tallgrove Aria oak dining chair | Tallgrove Aria Dining Table - Solid Oak, Free Delivery
Tallgrove oak chair | Tallgrove oak armchair
Tallgrove Aria oak dining chair | Tallgrove Aria oak dining table, solid, extendable
Verdana argan shampoo for dry hair | Verdana argan dry hair conditioner
Snapix A7 II camera body | Snapix A7III camera body
Kelda KT20 kettle 1.5 l | Kelda KT20 kettle 1.7 l
Ledgerly Accounts 2007 | Ledgerly Accounts 2007 boxed single seat upgrade
Lumo Aria floor lamp, brass | Lumo table lamp Aria in brass
Verdana argan oil shampoo dry hair 250 ml | Verdana argan oil conditioner dry hair 250ml
Verdana Nuit eau de parfum 50 ml | Verdana Nuit eau de toilette 50 ml
Voltix Power 500 whey, vanilla | Voltix Power 500 whey, chocolate
Voltix alkaline batteries AA | Voltix alkaline batteries AAA
Voltix vitamin C tablets | Voltix vitamin D tablets
Kelda Aroma Kaffeemaschine | Kelda Aroma Kaffeemühle
Silla de comedor Tallgrove Aria | Mesa de comedor Tallgrove Aria
Krzesło dębowe Tallgrove Aria | Stół dębowy Tallgrove Aria
톨그로브 아리아 원목 의자 | 톨그로브 아리아 원목 책상
Kanto steel kettle | Lumo steel kettle
Fjellby insulated bottle 500 ml | Fjellby insulated bottle 0.75 l
Voltix alkaline batteries, 4 pack | Voltix alkaline batteries, 12 pack
Fjellby spring water 6 x 500 ml | Fjellby spring water 12 x 500 ml
Fjellby spring water 500 ml | Fjellby spring water 500 ml, pack of 12
Tallgrove mattress 90 x 200 cm | Tallgrove mattress 140x200
Northlight enamel mug, red | Northlight enamel mug, blue
Northlight enamel mug, mustard | Northlight enamel mug, blue
Northlight enamel mug, light blue | Northlight enamel mug, dark blue
Strider Pegas DV3853-001, size 42 | Strider Pegas DV3853-001, size 43
Strider Pegas trail shoe 8 | Strider Pegas trail shoe 8.5
Fjellby Ridge shirt M | Fjellby Ridge shirt XL
Ledgerly accounts suite 2024 | Ledgerly accounts suite 2025
Ledgerly 2007 | Ledgerly 2007 upgrade
Paintwell CS3 | Paintwell CS3 academic
Paintwell CS3 for Mac | Paintwell CS3 for Windows
Arden Paintwell CS3 | Arden Vectra CS3
Nordguard antivirus, 1 user | Nordguard antivirus, 3 users
Zoo Magnate | Zoo Magnate 2
Instant Immersive Spanish 2.0 | Topical 77105 Instant Immersive French v2.0
"""


def is_joined(line):
    one, other = line.split(" | ")
    found = [
        match_all(GroupItem(n, n, title, price=100, currency="EUR") for n, title in enumerate(pair))
        for pair in ((one, other), (other, one))
    ]
    assert found[0].groups == found[1].groups
    return bool(found[0].groups)


@pytest.mark.parametrize("line", SAME.strip().splitlines())
def test_one_product_written_in_two_ways_is_joined(line):
    assert is_joined(line)


@pytest.mark.parametrize("line", DIFFERENT.strip().splitlines())
def test_near_twins_stay_apart(line):
    assert not is_joined(line)
