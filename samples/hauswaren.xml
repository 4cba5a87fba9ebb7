<?xml version="1.0" encoding="ISO-8859-1"?>
<katalog waehrung="EUR">
  <artikel artikelnummer="7010">
    <bezeichnung>Fjellby Wasserkocher aus Edelstahl</bezeichnung>
    <hersteller>Fjellby</hersteller>
    <warengruppe>Küche / Wasserkocher</warengruppe>
    <beschreibung>Gebürsteter Edelstahl, 1,7 Liter.</beschreibung>
    <bild datei="images/kettle.svg"/>
    <ean>2007100000013</ean>
    <preis netto="31,09" brutto="37,00"/>
    <bestand>12</bestand>
  </artikel>
  <artikel artikelnummer="7020">
    <bezeichnung>Fjellby Gusseisenpfanne 28 cm</bezeichnung>
    <hersteller>Fjellby</hersteller>
    <warengruppe>Küche / Pfannen</warengruppe>
    <beschreibung>Eingebrannt & sofort einsatzbereit.</beschreibung>
    <bild datei="images/pan.svg"/>
    <ean>2007100000020</ean>
    <preis netto="43,61" brutto="51,90"/>
    <bestand>3</bestand>
  </artikel>
  <artikel artikelnummer="7030">
    <bezeichnung>Lumo Schreibtischlampe LD420</bezeichnung>
    <hersteller>Lumo</hersteller>
    <warengruppe>Wohnen / Leuchten</warengruppe>
    <beschreibung>Warmes, dimmbares Licht.</beschreibung>
    <bild datei="images/lamp.svg"/>
    <preis netto="50,34" brutto="59,90"/>
    <bestand>7</bestand>
  </artikel>
  <artikel artikelnummer="7040">
    <bezeichnung>Teekanne aus Steingut</bezeichnung>
    <hersteller>Töpferei am Fluss</hersteller>
    <warengruppe>Küche / Tee</warengruppe>
    <beschreibung>Fasst 1,2 Liter, mit Sieb.</beschreibung>
    <bild datei="images/teapot.svg"/>
    <preis netto="27,73" brutto="33,00"/>
    <bestand>0</bestand>
  </artikel>
  <artikel artikelnummer="7050">
    <bezeichnung>Kanto Kochmesser 20 cm</bezeichnung>
    <hersteller>Kanto</hersteller>
    <warengruppe>Küche / Messer</warengruppe>
    <beschreibung>Dreilagenstahl mit Griff aus Nussbaum.</beschreibung>
    <bild datei="images/knife.svg"/>
    <ean>2007100000044</ean>
    <preis netto="62,94" brutto="74,90"/>
    <bestand>5</bestand>
  </artikel>
  <artikel artikelnummer="7060">
    <bezeichnung>Geschirrtuch aus Leinen</bezeichnung>
    <hersteller>Weberei Nord</hersteller>
    <warengruppe>Küche / Textilien</warengruppe>
    <beschreibung>Vorgewaschen und saugstark.</beschreibung>
    <bild datei="images/towel.svg"/>
    <variante artikelnummer="7060-B">
      <farbe>blau</farbe>
      <preis netto="7,48" brutto="8,90"/>
      <bestand>40</bestand>
    </variante>
    <variante artikelnummer="7060-N">
      <farbe>natur</farbe>
      <preis netto="6,64" brutto="7,90"/>
      <bestand>25</bestand>
    </variante>
  </artikel>
</katalog>
